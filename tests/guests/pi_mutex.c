// what: the kernel hands over a priority-inheriting mutex by writing its word: when it is contended,
//       when a wait for it times out, and when its owner dies.
#define _GNU_SOURCE
#include "tasks.h"
#include "timers.h"

enum { THREADS = 3, ROUNDS = 30 };
static pthread_mutex_t mutex;
static char order[THREADS * ROUNDS + 1];
static int taken;
static atomic_int owned;

static unsigned word(void) { return *(volatile unsigned*)&mutex; }

static void* contend(void* name) {
  for (int round = 0; round < ROUNDS; round++) {
    assert(pthread_mutex_lock(&mutex) == 0 && (word() & FUTEX_TID_MASK) == gettid());
    order[taken++] = (char)(long)name;
    if (round % 4 == 0) usleep(50);
    assert(pthread_mutex_unlock(&mutex) == 0);
  }
  return NULL;
}

static void* time_out(void* unused) {
  for (int round = 0; round < 6; round++) {
    struct timespec limit;
    clock_gettime(CLOCK_REALTIME, &limit);
    limit = span(limit.tv_sec * 1000000000 + limit.tv_nsec + MILLISECOND / 4);
    assert(pthread_mutex_timedlock(&mutex, &limit) == ETIMEDOUT);
  }
  return NULL;
}

static void* die_as_owner(void* awaits_waiter) {
  long looks = 0;
  assert(pthread_mutex_lock(&mutex) == 0);
  owned = 1;
  while (awaits_waiter && !(word() & FUTEX_WAITERS)) looks++;
  return (void*)looks;
}

int main(void) {
  pthread_mutexattr_t kind;
  pthread_mutexattr_init(&kind);
  pthread_mutexattr_setprotocol(&kind, PTHREAD_PRIO_INHERIT);
  pthread_mutexattr_setrobust(&kind, PTHREAD_MUTEX_ROBUST);
  assert(pthread_mutex_init(&mutex, &kind) == 0);

  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++) threads[i] = start(contend, 'a' + i);
  for (int i = 0; i < THREADS; i++) join(threads[i]);
  assert(taken == THREADS * ROUNDS);
  puts(order);

  assert(pthread_mutex_lock(&mutex) == 0);
  const pthread_t impatient = start(time_out, 0);
  long looks = 0;
  while (!(word() & FUTEX_WAITERS)) looks++;
  join(impatient);
  printf("word %x after %ld looks\n", word(), looks);
  assert(pthread_mutex_unlock(&mutex) == 0);

  for (int round = 0; round < 4; round++) {
    const int waits = round % 2;
    owned = 0;
    const pthread_t owner = start(die_as_owner, waits);
    if (!waits) join(owner);
    while (!owned) usleep(100);
    assert(pthread_mutex_lock(&mutex) == EOWNERDEAD && pthread_mutex_consistent(&mutex) == 0);
    assert(pthread_mutex_unlock(&mutex) == 0);
    if (waits) printf("the owner died after %ld looks\n", join(owner));
  }
}
