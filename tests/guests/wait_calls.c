// what: every way to wait for a child, by id, group and pidfd, for each change of its state, and for
//       children that leave no zombie.
#define _GNU_SOURCE
#include <sys/resource.h>

#include "tasks.h"

static pid_t exiting(int code) {
  const pid_t child = must_fork();
  if (child == 0) usleep(random_below(300)), _exit(code);
  return child;
}

static void expect_change(idtype_t kind, id_t id, int options, int code, int status) {
  siginfo_t info;
  assert(waitid(kind, id, &info, options) == 0 && info.si_signo == SIGCHLD);
  assert(info.si_code == code && info.si_status == status && info.si_uid == getuid());
}

static void waits_for_exits(void) {
  int status;
  struct rusage usage;
  siginfo_t info;
  pid_t child = exiting(1);
  assert(wait(&status) == child && WEXITSTATUS(status) == 1);
  child = exiting(2);
  assert(wait3(&status, 0, &usage) == child && WEXITSTATUS(status) == 2);
  child = exiting(3);
  assert(waitpid(0, NULL, 0) == child);
  child = exiting(4);
  expect_change(P_PID, child, WEXITED | WNOWAIT, CLD_EXITED, 4);
  assert(syscall(SYS_waitid, P_ALL, 0, &info, WEXITED, &usage) == 0 && info.si_pid == child);
  child = exiting(5);
  expect_change(P_PIDFD, syscall(SYS_pidfd_open, child, 0), WEXITED, CLD_EXITED, 5);
  child = exiting(6);
  assert(wait4(child, (int*)8, 0, NULL) == -1 && errno == EFAULT);  // It is reaped all the same.
  child = exiting(7);
  long tries = 0;
  while (wait4(-1, &status, WNOHANG, &usage) == 0) tries++;
  assert(WEXITSTATUS(status) == 7 && wait(NULL) == -1 && errno == ECHILD);
  dprintf(1, "%d after %ld tries, %ld faults\n", child, tries, usage.ru_minflt);
}

static void waits_for_other_changes(void) {
  const pid_t child = must_fork();
  if (child == 0) _exit(pause());
  siginfo_t info = {.si_pid = 1};
  int status;
  assert(setpgid(child, child) == 0 && waitpid(0, NULL, 0) == -1 && errno == ECHILD);
  assert(waitid(P_PGID, child, &info, WEXITED | WNOHANG) == 0 && info.si_pid == 0);
  kill(-child, SIGSTOP);
  expect_change(P_PGID, child, WSTOPPED | WNOWAIT, CLD_STOPPED, SIGSTOP);
  assert(waitpid(-child, &status, WUNTRACED) == child && WIFSTOPPED(status));
  kill(child, SIGCONT);
  expect_change(P_ALL, 0, WCONTINUED, CLD_CONTINUED, SIGCONT);
  kill(child, SIGTERM);
  expect_change(P_PID, child, WEXITED, CLD_KILLED, SIGTERM);
}

static void waits_without_zombies(struct sigaction action) {
  assert(sigaction(SIGCHLD, &action, NULL) == 0);
  for (int i = 0; i < 3; i++) exiting(i);
  assert(wait(NULL) == -1 && errno == ECHILD);
}

int main(void) {
  waits_for_exits();
  waits_for_other_changes();
  waits_without_zombies((struct sigaction){.sa_handler = SIG_IGN});
  waits_without_zombies((struct sigaction){.sa_handler = SIG_DFL, .sa_flags = SA_NOCLDWAIT});
}
