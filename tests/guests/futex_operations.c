// what: raw futex calls move sleepers between words, pick them by bit, and change a word that a
//       spinning thread watches.
#define _GNU_SOURCE
#include <limits.h>

#include "tasks.h"

enum { SLEEPERS = 3, ROUNDS = 8 };
static volatile int first, second, sum;

static void* sleep_once(void* bit) {
  assert(futex(&first, FUTEX_WAIT_BITSET_PRIVATE, 0, 0, NULL, 1 << (long)bit) == 0);
  return NULL;
}

static void* watch_sum(void* unused) {
  unsigned long seen = 0;
  while (sum < ROUNDS) seen = seen * 31 + sum + 1;
  return (void*)seen;
}

int main(void) {
  const pthread_t watcher = start(watch_sum, 0);
  for (int round = 0; round < ROUNDS; round++) {
    pthread_t sleepers[SLEEPERS];
    for (int i = 0; i < SLEEPERS; i++) sleepers[i] = start(sleep_once, i);

    const int requeue = round % 2 ? FUTEX_REQUEUE_PRIVATE : FUTEX_CMP_REQUEUE_PRIVATE;
    long tries = 0;
    for (long moved = 0; moved < SLEEPERS; tries++, usleep(50)) {
      const long more = futex(&first, requeue, 0, INT_MAX, &second, 0);
      assert(more >= 0);
      moved += more;
    }
    assert(futex(&first, FUTEX_CMP_REQUEUE_PRIVATE, 0, 1, &second, 1) == -1 && errno == EAGAIN);
    assert(futex(&first, FUTEX_WAKE_PRIVATE, INT_MAX, 0, NULL, 0) == 0);

    assert(futex(&second, FUTEX_WAKE_BITSET_PRIVATE, INT_MAX, 0, NULL, 1 << 1) == 1);
    join(sleepers[1]);
    const int add_one = FUTEX_OP(FUTEX_OP_ADD, 1, FUTEX_OP_CMP_EQ, round);
    assert(futex(&second, FUTEX_WAKE_OP_PRIVATE, 1, 1, &sum, add_one) == 1 && sum == round + 1);
    assert(futex(&first, FUTEX_WAKE_OP_PRIVATE, 1, 1, &second, add_one) == 1);
    assert(second == round + 1);
    join(sleepers[0]);
    join(sleepers[2]);
    printf("%ld ", tries);
  }
  printf("seen %lx\n", join(watcher));
}
