// what: sleepers are moved to a priority-inheriting futex, free or held, and each wakes as its owner.
#define _GNU_SOURCE
#include <limits.h>

#include "tasks.h"

enum { SLEEPERS = 3 };
static volatile int condition, lock;
static char order[SLEEPERS + 1];
static atomic_int served;

static void unlock(void) { assert(futex(&lock, FUTEX_UNLOCK_PI_PRIVATE, 0, 0, NULL, 0) == 0); }

static void* wait_for_lock(void* name) {
  while (futex(&condition, FUTEX_WAIT_REQUEUE_PI_PRIVATE, 0, 0, &lock, 0) != 0) {
    assert(errno == EAGAIN);  // The manual allows this for a spurious wake-up.
  }
  assert((lock & FUTEX_TID_MASK) == gettid());
  order[served] = (char)(long)name;
  served++;
  unlock();
  return NULL;
}

int main(void) {
  for (int round = 0; round < 8; round++) {
    const int held = round % 2;
    pthread_t sleepers[SLEEPERS];
    served = 0;
    if (held) assert(futex(&lock, FUTEX_TRYLOCK_PI_PRIVATE, 0, 0, NULL, 0) == 0);
    for (int i = 0; i < SLEEPERS; i++) sleepers[i] = start(wait_for_lock, 'a' + i);
    for (long moved = 0; (held ? moved : served) < SLEEPERS; usleep(50)) {
      const long more = futex(&condition, FUTEX_CMP_REQUEUE_PI_PRIVATE, 1, INT_MAX, &lock, 0);
      assert(more >= 0);
      moved += more;
    }
    if (held) {
      assert(served == 0 && lock == (int)(gettid() | FUTEX_WAITERS));
      unlock();
    }
    unsigned long seen = 0;
    while (served < SLEEPERS) seen = seen * 31 + lock;
    for (int i = 0; i < SLEEPERS; i++) join(sleepers[i]);
    assert(lock == 0);
    printf("%s %lx in %d\n", order, seen, getpid());
  }
}
