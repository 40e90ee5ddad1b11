// what: a ThreadSanitizer build, with its fixed address ranges, reports a data race.
// build: cc -O1 -g -pthread -fsanitize=thread
// exit: 66
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

static volatile long unguarded;
static atomic_int written;

const char* __tsan_default_options(void) { return "symbolize=0:atexit_sleep_ms=0"; }

static void* write_first(void* unused) {
  usleep(5000);
  unguarded = 1;
  atomic_store_explicit(&written, 1, memory_order_relaxed);
  return NULL;
}

int main(void) {
  pthread_t thread;
  long spins = 0;
  if (pthread_create(&thread, NULL, write_first, NULL) != 0) return 1;
  // Relaxed ordering fixes which write comes first without hiding the race.
  while (!atomic_load_explicit(&written, memory_order_relaxed)) spins++;
  unguarded = 2;
  pthread_join(thread, NULL);
  printf("%ld spins\n", spins);
}
