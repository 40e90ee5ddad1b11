// what: pthread_kill reaches the chosen thread; pthread_cancel unwinds a blocked one and a busy one.
#include <assert.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static int ends[2];
static volatile long spins, signalled_at, cleanups;
static volatile pthread_t signalled;

static void on_signal(int signal) {
  signalled_at = spins;
  signalled = pthread_self();
}

static void clean_up(void* unused) { cleanups++; }

static void* work(void* busy) {
  char byte;
  pthread_cleanup_push(clean_up, NULL);
  if (busy) pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
  while (busy) spins++;
  assert(read(ends[0], &byte, 1) == 1);
  pthread_cleanup_pop(0);
  return NULL;
}

int main(void) {
  pthread_t blocked, busy;
  void* result;
  signal(SIGUSR1, on_signal);
  assert(pipe(ends) == 0);
  assert(pthread_create(&blocked, NULL, work, NULL) == 0 &&
         pthread_create(&busy, NULL, work, "") == 0);
  while (spins == 0) usleep(1000);
  pthread_kill(busy, SIGUSR1);
  while (!signalled || spins == signalled_at) usleep(1000);
  assert(pthread_equal(signalled, busy));
  assert(pthread_cancel(busy) == 0 && pthread_join(busy, &result) == 0 &&
         result == PTHREAD_CANCELED);
  assert(pthread_cancel(blocked) == 0 && pthread_join(blocked, &result) == 0);
  assert(result == PTHREAD_CANCELED && cleanups == 2);
  printf("signalled at %ld, cancelled at %ld\n", signalled_at, spins);
}
