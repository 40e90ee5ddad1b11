// what: two workers add to a shared total under one lock
// build: cc -O2 -g -pthread
#include <pthread.h>
#include <stddef.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static long total;

static void* add(void* unused) {
  (void)unused;
  for (int round = 0; round < 3; round++) {
    pthread_mutex_lock(&lock);
    total++;
    pthread_mutex_unlock(&lock);
  }
  return NULL;
}

int main(void) {
  pthread_t workers[2];
  for (int i = 0; i < 2; i++) pthread_create(&workers[i], NULL, add, NULL);
  for (int i = 0; i < 2; i++) pthread_join(workers[i], NULL);
  return total == 6 ? 0 : 1;
}
