// what: the main thread exits first; the others join it, map memory, start threads and finish the job.
#define _GNU_SOURCE
#include <assert.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <unistd.h>

static pthread_t leader;

static void* worker(void* name) {
  unsigned long* block = malloc(1 << 20);
  assert(getrandom(block, 8, 0) == 8);
  printf("thread %ld: %lx at %p\n", (long)name, *block, (void*)block);
  return NULL;
}

static void* heir(void* unused) {
  long tries = 0;
  while (pthread_tryjoin_np(leader, NULL) == EBUSY) tries++;
  printf("main thread gone after %ld tries\n", tries);
  pthread_t thread;
  for (long i = 0; i < 4; i++) assert(pthread_create(&thread, NULL, worker, (void*)i) == 0);
  return NULL;
}

int main(void) {
  pthread_t thread;
  leader = pthread_self();
  assert(pthread_create(&thread, NULL, heir, NULL) == 0);
  usleep(2000);
  pthread_exit(NULL);
}
