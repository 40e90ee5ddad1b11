// what: a process that shares no memory with them kills one of two that count in a shared page. The
//       survivor sees exactly how far the other got.
#define _GNU_SOURCE
#include "tasks.h"

enum { ROUNDS = 4 };

static void kill_on_request(int requests) {
  for (pid_t victim; read(requests, &victim, sizeof victim) == sizeof victim;) {
    usleep(random_below(1000));
    assert(kill(victim, SIGKILL) == 0);
  }
  _exit(0);
}

int main(void) {
  int requests[2];
  assert(pipe(requests) == 0);
  const pid_t stranger = must_fork();
  if (stranger == 0) close(requests[1]), kill_on_request(requests[0]);

  volatile unsigned long* count = shared_page();
  for (int round = 0; round < ROUNDS; round++) {
    *count = 0;
    const pid_t victim = must_fork();
    if (victim == 0) {
      const pid_t self = getpid();
      assert(write(requests[1], &self, sizeof self) == sizeof self);
      for (;;) {
        ++*count;
        if (round >= 2 && *count % 1000 == 0) getppid();  // Its last events may be in a buffer.
      }
    }
    unsigned long seen = 0;
    int status;
    while (waitpid(victim, &status, round % 2 ? WNOHANG : 0) == 0) {
      for (int i = 0; i < 20000; i++) seen = seen * 31 + *count;
    }
    assert(status == SIGKILL);
    dprintf(1, "killed at %lu, seen %lx\n", *count, seen);
  }
  close(requests[1]);
  expect_exit(stranger, 0);
}
