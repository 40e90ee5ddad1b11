// what: a process waits in a splice to stdout for its pipe to fill, and another prints meanwhile. They
//       share memory, but neither has threads.
#define _GNU_SOURCE
#include <fcntl.h>

#include "tasks.h"

int main(void) {
  atomic_int* rounds = shared_page();
  int ends[2];
  assert(pipe(ends) == 0);
  const pid_t child = must_fork();
  if (child == 0) {
    for (; *rounds < 10; ++*rounds) assert(splice(ends[0], NULL, 1, NULL, 1, 0) == 1);
    _exit(0);
  }
  for (int round = 0; round < 10; round++) {
    usleep(1000);
    dprintf(1, "%d %ld\n", *rounds, random_below(1000));
    send_byte(ends[1]);
  }
  expect_exit(child, 0);
}
