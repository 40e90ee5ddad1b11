// what: owners of a robust mutex exit while holding it, so the kernel writes to the mutex
//       outside any system call's results.
#include <assert.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static pthread_mutex_t mutex;
static int owners;

static void* own_and_die(void* name) {
  long tries = 0;
  int result;
  if ((long)name % 3)
    result = pthread_mutex_lock(&mutex);
  else
    while ((result = pthread_mutex_trylock(&mutex)) == EBUSY) tries++;
  assert(result == (owners++ ? EOWNERDEAD : 0));
  if (result) assert(pthread_mutex_consistent(&mutex) == 0);
  printf("owner %ld after %ld tries\n", (long)name, tries);
  usleep(1000);
  return NULL;
}

int main(void) {
  pthread_t threads[6];
  pthread_mutexattr_t robust;
  pthread_mutexattr_init(&robust);
  pthread_mutexattr_setrobust(&robust, PTHREAD_MUTEX_ROBUST);
  assert(pthread_mutex_init(&mutex, &robust) == 0);
  for (long i = 0; i < 6; i++)
    assert(pthread_create(&threads[i], NULL, own_and_die, (void*)(i + 1)) == 0);
  for (int i = 0; i < 6; i++) pthread_join(threads[i], NULL);
  assert(pthread_mutex_lock(&mutex) == EOWNERDEAD);
}
