// what: two buyers check an atomic count of tickets, and then take one
// cause: schedule
// fails-by: crash
// build: cc -O2 -g -pthread
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>

static atomic_int tickets = 1;

static void* buy(void* unused) {
  (void)unused;
  if (atomic_load(&tickets) > 0) atomic_fetch_sub(&tickets, 1);  // BUG: check, then act
  return NULL;
}

int main(void) {
  pthread_t buyers[2];
  for (int i = 0; i < 2; i++) pthread_create(&buyers[i], NULL, buy, NULL);
  for (int i = 0; i < 2; i++) pthread_join(buyers[i], NULL);
  assert(atomic_load(&tickets) == 0);
  return 0;
}
