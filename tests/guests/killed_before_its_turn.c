// what: a task that shares this memory is killed while it waits for its first turn, just after a
//       call of the parent's has gone from the runtime to the supervisor.
#define _GNU_SOURCE
#include <assert.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static char stack[1 << 16] __attribute__((aligned(16)));

static int sleep_for_ever(void* unused) {
  (void)unused;
  for (;;) pause();
  return 0;
}

static void ignore(int number) { (void)number; }

int main(void) {
  pid_t child = 0;
  for (int round = 0; round < 20; ++round) {
    child = clone(sleep_for_ever, stack + sizeof stack, CLONE_VM | SIGCHLD, NULL);
    assert(child > 0);
    signal(SIGUSR1, ignore);
    int status;
    assert(kill(child, SIGKILL) == 0 && waitpid(child, &status, 0) == child);
    assert(WIFSIGNALED(status));
  }
  printf("%d\n", child);
  return 0;
}
