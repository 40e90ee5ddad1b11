// what: SIGCHLD interrupts a spinning parent, whose handler peeks at each child with waitid and reaps it.
#include <assert.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile long spins, reaped, code_sum;

static void on_child(int signal) {
  siginfo_t info;
  struct rusage usage;
  int status;
  while (waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) == 0 && info.si_pid) {
    assert(wait4(info.si_pid, &status, 0, &usage) == info.si_pid);
    assert(info.si_code == CLD_EXITED && info.si_status == WEXITSTATUS(status));
    dprintf(1, "child %d after %ld spins, %ld faults\n", info.si_status, spins, usage.ru_minflt);
    code_sum += info.si_status;
    reaped++;
  }
}

int main(void) {
  signal(SIGCHLD, on_child);
  for (int code = 1; code <= 8; code++) {
    if (fork() != 0) continue;
    usleep(code % 3 * 2000);
    _exit(code);
  }
  while (reaped < 8) spins++;
  assert(code_sum == 36);
}
