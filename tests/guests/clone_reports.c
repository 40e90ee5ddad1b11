// what: clone stores ids and a pidfd in parent and child, makes a sibling, and chooses the signal
//       that tells of the child's end.
#define _GNU_SOURCE
#include <linux/sched.h>
#include <poll.h>

#include "tasks.h"

static pid_t raw_clone(long flags, volatile int* parent_word, volatile int* child_word) {
  const pid_t child = (pid_t)syscall(SYS_clone, flags, 0, parent_word, child_word, 0);
  assert(child >= 0);
  return child;
}

static void stores_ids(void) {
  volatile int in_parent = 0, in_child = 0;
  const long flags = CLONE_PARENT_SETTID | CLONE_CHILD_SETTID | CLONE_CHILD_CLEARTID | SIGCHLD;
  pid_t child = raw_clone(flags, &in_parent, &in_child);
  if (child == 0) _exit(in_parent != 0 || in_child != getpid());
  assert(in_parent == child && in_child == 0);
  expect_exit(child, 0);

  // The child stores this one at its start, while the parent runs.
  volatile int* shared = shared_page();
  child = raw_clone(CLONE_CHILD_SETTID | SIGCHLD, NULL, shared);
  if (child == 0) _exit(0);
  long looks = 0;
  while (*shared != child) looks++;
  expect_exit(child, 0);
  assert(munmap((void*)shared, PAGE) == 0);
  dprintf(1, "%d stored after %ld looks\n", child, looks);
}

static void end_through(int pidfd, pid_t child) {
  siginfo_t info;
  assert(syscall(SYS_pidfd_send_signal, pidfd, SIGTERM, NULL, 0) == 0);
  assert(poll(&(struct pollfd){pidfd, POLLIN}, 1, -1) == 1);
  assert(waitid(P_PIDFD, pidfd, &info, WEXITED) == 0);
  assert(info.si_pid == child && info.si_code == CLD_KILLED && info.si_status == SIGTERM);
}

static void gives_pidfd(void) {
  volatile int pidfd = -1;
  pid_t child = raw_clone(CLONE_PIDFD | SIGCHLD, &pidfd, NULL);
  if (child == 0) _exit(pause());
  end_through(pidfd, child);

  struct clone_args how = {.flags = CLONE_PIDFD, .pidfd = (long)&pidfd, .exit_signal = SIGCHLD};
  child = (pid_t)syscall(SYS_clone3, &how, sizeof how);
  if (child == 0) _exit(pause());
  assert(child > 0 || errno == ENOSYS);  // Containers refuse it.
  if (child > 0) end_through(pidfd, child);
}

static void makes_sibling(void) {
  const pid_t self = getpid(), child = must_fork();
  if (child == 0) {
    if (raw_clone(CLONE_PARENT | SIGCHLD, NULL, NULL) == 0) _exit(getppid() == self ? 5 : 1);
    _exit(wait(NULL) != -1);
  }
  expect_exit(child, 0);
  int status;
  assert(wait(&status) > 0 && status == W_EXITCODE(5, 0));
}

static void chooses_signal(int number) {
  sigset_t wanted;
  siginfo_t info;
  sigemptyset(&wanted);
  sigaddset(&wanted, SIGUSR1);
  sigprocmask(SIG_BLOCK, &wanted, NULL);
  const pid_t child = raw_clone(number, NULL, NULL);
  if (child == 0) _exit(6);
  if (number) assert(sigwaitinfo(&wanted, &info) == number && info.si_pid == child);
  assert(waitpid(child, NULL, 0) == -1 && errno == ECHILD);
  assert(waitpid(child, NULL, __WCLONE) == child);
}

int main(void) {
  stores_ids();
  gives_pidfd();
  makes_sibling();
  chooses_signal(0);
  chooses_signal(SIGUSR1);
}
