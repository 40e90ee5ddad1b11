// what: a guest forks with all its descriptors taken, and then with a hard limit of none.
#define _GNU_SOURCE
#include <sys/resource.h>

#include "tasks.h"

static void fork_generations(int count) {
  for (int generation = 0; generation < count; generation++) {
    const pid_t child = must_fork();
    if (child != 0) {
      expect_exit(child, 0);
      if (generation == 0) return;
      _exit(0);
    }
    for (int i = 0; i < 10; i++) dprintf(1, "%ld\n", random_below(1000));
  }
  _exit(0);
}

int main(void) {
  assert(setrlimit(RLIMIT_NOFILE, &(struct rlimit){32, 32}) == 0);
  while (dup(0) >= 0) continue;
  fork_generations(2);
  assert(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, 0}) == 0);
  fork_generations(2);
}
