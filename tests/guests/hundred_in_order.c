// what: the order in which 100 threads leave a barrier, with each one's id and CPU.
#define _GNU_SOURCE
#include <assert.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

enum { THREADS = 100 };
static pthread_barrier_t barrier;
static atomic_int next;
static struct {
  long name;
  int id, cpu;
} arrivals[THREADS];

static void* arrive(void* name) {
  pthread_barrier_wait(&barrier);
  int place = next++;
  arrivals[place].name = (long)name;
  arrivals[place].id = gettid() - getpid();
  arrivals[place].cpu = sched_getcpu();
  assert(arrivals[place].cpu >= 0);
  return name;
}

int main(void) {
  pthread_t threads[THREADS];
  void* result;
  pthread_barrier_init(&barrier, NULL, THREADS);
  for (long i = 0; i < THREADS; i++)
    assert(pthread_create(&threads[i], NULL, arrive, (void*)i) == 0);
  for (long i = 0; i < THREADS; i++)
    assert(pthread_join(threads[i], &result) == 0 && (long)result == i);
  for (int i = 0; i < THREADS; i++)
    printf("%ld:%d@%d ", arrivals[i].name, arrivals[i].id, arrivals[i].cpu);
  printf("\n");
}
