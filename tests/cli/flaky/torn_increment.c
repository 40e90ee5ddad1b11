// what: two threads increment a counter by one unlocked instruction each
// cause: schedule
// fails-by: exit
// build: cc -O2 -g -pthread
#include <pthread.h>
#include <stddef.h>

static int requests;

static void* serve(void* unused) {
  (void)unused;
  requests++;  // BUG: a load and a store
  return NULL;
}

int main(void) {
  pthread_t threads[2];
  for (int i = 0; i < 2; i++) pthread_create(&threads[i], NULL, serve, NULL);
  for (int i = 0; i < 2; i++) pthread_join(threads[i], NULL);
  return requests == 2 ? 0 : 1;
}
