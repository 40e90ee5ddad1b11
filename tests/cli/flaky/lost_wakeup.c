// what: a waiter tests its condition before it takes the mutex
// cause: schedule
// fails-by: hang
// build: cc -O2 -g -pthread
#include <pthread.h>
#include <stddef.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static volatile int is_ready;

static void* prepare(void* unused) {
  (void)unused;
  pthread_mutex_lock(&lock);
  is_ready = 1;
  pthread_cond_signal(&changed);
  pthread_mutex_unlock(&lock);
  return NULL;
}

int main(void) {
  pthread_t worker;
  pthread_create(&worker, NULL, prepare, NULL);
  if (!is_ready) {  // BUG: the signal can come before the wait
    pthread_mutex_lock(&lock);
    pthread_cond_wait(&changed, &lock);
    pthread_mutex_unlock(&lock);
  }
  return pthread_join(worker, NULL);
}
