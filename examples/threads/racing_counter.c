// 20 producers and 20 consumers change one counter with no synchronisation at all. Prints the
// final stock, which would be 0 without the race, and a hash of the values that each thread saw.
#include <pthread.h>
#include <stdio.h>

enum { THREADS = 40, TRADES = 300000 };
static pthread_barrier_t barrier;
static volatile long stock;

static void* trade(void* step) {
  unsigned long seen = 0;
  pthread_barrier_wait(&barrier);
  for (int i = 0; i < TRADES; i++) {
    const long before = stock;
    seen = seen * 31 + before;
    stock = before + (long)step;
  }
  return (void*)seen;
}

int main(void) {
  pthread_t threads[THREADS];
  void* seen[THREADS];
  pthread_barrier_init(&barrier, NULL, THREADS);
  for (int i = 0; i < THREADS; i++) {
    if (pthread_create(&threads[i], NULL, trade, (void*)(i % 2 ? 1L : -1L)) != 0) return 1;
  }
  for (int i = 0; i < THREADS; i++) pthread_join(threads[i], &seen[i]);
  printf("stock %ld, seen", stock);
  for (int i = 0; i < THREADS; i++) printf(" %04lx", (unsigned long)seen[i] >> 48);
  printf("\n");
}
