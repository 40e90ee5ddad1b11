// usage: many_tasks threads|processes COUNT
// The threads are all alive at once. The processes are short, and every tenth execs.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_THREADS = 10000, PROCESSES_AT_ONCE = 4 };
static pthread_barrier_t barrier;
static _Atomic long places;

static void* arrive(void* unused) {
  (void)unused;
  pthread_barrier_wait(&barrier);
  return (void*)places++;
}

static unsigned long run_threads(long count) {
  static pthread_t threads[MOST_THREADS];
  unsigned long order = 0;
  if (count > MOST_THREADS || pthread_barrier_init(&barrier, NULL, count) != 0) abort();
  for (long i = 0; i < count; i++) {
    if (pthread_create(&threads[i], NULL, arrive, NULL) != 0) abort();
  }
  for (long i = 0; i < count; i++) {
    void* place;
    if (pthread_join(threads[i], &place) != 0) abort();
    order = order * 31 + (unsigned long)place;
  }
  return order;
}

static void start_process(int execs) {
  const pid_t child = fork();
  if (child < 0) abort();
  if (child == 0) _exit(execs ? execl("/bin/true", "true", NULL) : 0);
}

static unsigned long run_processes(long count) {
  unsigned long order = 0;
  for (long i = 0; i < count + PROCESSES_AT_ONCE; i++) {
    if (i >= PROCESSES_AT_ONCE) {
      int status = -1;
      order = order * 31 + wait(&status);
      if (status != 0) abort();
    }
    if (i < count) start_process(i % 10 == 0);
  }
  return order;
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const long count = strtol(argv[2], NULL, 10);
  const int threads = strcmp(argv[1], "threads") == 0;
  printf("%ld ended in order %lx\n", count, threads ? run_threads(count) : run_processes(count));
}
