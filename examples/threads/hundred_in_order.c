// Prints the order in which 100 threads leave a barrier.
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

enum { THREADS = 100 };
static pthread_barrier_t barrier;
static atomic_int next_place;
static long arrivals[THREADS];

static void* arrive(void* name) {
  pthread_barrier_wait(&barrier);
  arrivals[next_place++] = (long)name;
  return NULL;
}

int main(void) {
  pthread_t threads[THREADS];
  pthread_barrier_init(&barrier, NULL, THREADS);
  for (long i = 0; i < THREADS; i++) {
    if (pthread_create(&threads[i], NULL, arrive, (void*)i) != 0) return 1;
  }
  for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
  for (int i = 0; i < THREADS; i++) printf("%ld ", arrivals[i]);
  printf("\n");
}
