// what: 20 producers and 20 consumers change one counter with no synchronisation at all.
#include <assert.h>
#include <pthread.h>
#include <stdio.h>

enum { THREADS = 40 };
static pthread_barrier_t barrier;
static volatile long stock;

static void* trade(void* step) {
  unsigned long seen = 0;
  pthread_barrier_wait(&barrier);
  for (int i = 0; i < 300000; i++) {
    long before = stock;
    seen = seen * 31 + before;
    stock = before + (long)step;
  }
  return (void*)seen;
}

int main(void) {
  pthread_t threads[THREADS];
  pthread_barrier_init(&barrier, NULL, THREADS);
  for (int i = 0; i < THREADS; i++)
    assert(pthread_create(&threads[i], NULL, trade, (void*)(i % 2 ? 1L : -1L)) == 0);
  for (int i = 0; i < THREADS; i++) {
    void* seen;
    pthread_join(threads[i], &seen);
    printf("%lx ", (unsigned long)seen >> 48);
  }
  printf("stock %ld\n", stock);
}
