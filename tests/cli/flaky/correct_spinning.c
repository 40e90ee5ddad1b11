// what: three threads pass a token by spinning and yielding, and count by an unlocked add
// build: cc -O2 -g -pthread
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdint.h>

enum { kThreads = 3, kRounds = 4 };

static atomic_int turn;
static int passes;

static void* play(void* argument) {
  const int self = (int)(intptr_t)argument;
  for (int round = 0; round < kRounds; round++) {
    while (atomic_load(&turn) % kThreads != self) {
      if (self != 0) sched_yield();
    }
    passes++;
    atomic_fetch_add(&turn, 1);
  }
  return NULL;
}

int main(void) {
  pthread_t threads[kThreads];
  for (intptr_t i = 0; i < kThreads; i++) pthread_create(&threads[i], NULL, play, (void*)i);
  for (int i = 0; i < kThreads; i++) pthread_join(threads[i], NULL);
  return passes == kThreads * kRounds ? 0 : 1;
}
