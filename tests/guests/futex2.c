// what: futex_waitv, futex_wait, futex_wake and futex_requeue, as far as the kernel has them.
#define _GNU_SOURCE
#include <stdint.h>
#include <time.h>

#include "sleeper.h"

enum { WAITV = 449, WAKE = 454, WAIT = 455, REQUEUE = 456, FLAGS = 2 | 128, NUMA = 4 };
static const long ANY = 0xffffffff;

struct waiter {
  uint64_t value;
  void* address;
  uint32_t flags, reserved;
};

static _Alignas(8) int words[2];
static struct waiter both[] = {{0, &words[0], FLAGS}, {0, &words[1], FLAGS}};

static void in_waitv(void) { assert(syscall(WAITV, both, 2, 0, NULL, 0) == 1); }

static void wake_second(void) {
  while (futex(&words[1], FUTEX_WAKE_PRIVATE, 1, 0, NULL, 0) == 0) usleep(20);
}

static void in_wait(void) { assert(syscall(WAIT, words, 0L, ANY, FLAGS, NULL, 0) == 0); }

static void move_and_wake(void) {
  while (syscall(REQUEUE, both, 0, 0, 1) != 1) usleep(20);
  assert(syscall(WAKE, &words[1], ANY, 1, FLAGS) == 1);
}

int main(void) {
  struct waiter with_node = {0, words, FLAGS | NUMA};
  assert(syscall(WAITV, &with_node, 1, 0, NULL, 0) == -1 && errno == EINVAL);
  assert(syscall(WAKE, words, ANY, 1, FLAGS | NUMA) == -1 && errno == EINVAL);

  const struct timespec long_ago = {0, 1};
  assert(syscall(WAITV, both, 2, 0, &long_ago, CLOCK_MONOTONIC) == -1);
  if (errno == ETIMEDOUT) block_and_wake("waitv", in_waitv, wake_second);
  if (syscall(WAKE, words, ANY, 1, FLAGS) == 0) block_and_wake("wait", in_wait, move_and_wake);
  printf("%ld\n", random_below(1000000));
}
