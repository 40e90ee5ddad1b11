// what: a process is stopped at any point of its writes to stdout, also in a thread that does not take
//       the signal. Others can print meanwhile, and all comes out in its order.
#define _GNU_SOURCE
#include "tasks.h"

static void* print_for_ever(void* unused) {
  for (;;) assert(write(1, "a", 1) == 1);
}

int main(void) {
  for (int round = 0; round < 40; round++) {
    const pid_t child = must_fork();
    if (child == 0) {
      if (round % 4 != 3) print_for_ever(NULL);
      join(start(print_for_ever, 0));
    }
    for (int stop = 0; stop < 2; stop++) {
      usleep(500 + random_below(1000));
      assert(kill(child, SIGSTOP) == 0 && waitpid(child, NULL, WUNTRACED) == child);
      send_byte(1);
      assert(kill(child, stop == 0 ? SIGCONT : SIGKILL) == 0);
      send_byte(1);
    }
    expect_death(child, SIGKILL);
  }
}
