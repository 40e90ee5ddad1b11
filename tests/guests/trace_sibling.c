// what: a task that shares the memory stops a spinning and a sleeping thread by ptrace, and reads
//       their registers. They stand still until it detaches or exits.
#define _GNU_SOURCE
#include <elf.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>

#include "tasks.h"

enum { MARK = 0x5eed };
static atomic_int spinner, sleeper, done;
static atomic_long laps;
static int wake[2];
static char stack[1 << 16] __attribute__((aligned(16)));

static void* spin_with_mark(void* unused) {
  spinner = gettid();
  __asm__ volatile("mov %2, %%r13\n1: lock incq %0\ncmpl $0, %1\nje 1b"
                   : "+m"(laps)
                   : "m"(done), "i"(MARK)
                   : "r13", "cc");
  return NULL;
}

static void* sleep_in_read(void* unused) {
  sleeper = gettid();
  await_byte(wake[0]);
  return NULL;
}

static void attach(pid_t task) {
  assert(ptrace(PTRACE_ATTACH, task, 0, 0) == 0);
  assert(status_of(task) == W_STOPCODE(SIGSTOP));
  assert(ptrace(PTRACE_ATTACH, task, 0, 0) == -1 && errno == EPERM);
}

static int trace(void* unused) {
  struct user_regs_struct general;
  char extended[16384];
  struct iovec set = {extended, sizeof extended};
  assert(ptrace(PTRACE_GETREGS, spinner, 0, &general) == -1 && errno == ESRCH);
  attach(spinner);
  attach(sleeper);
  const long laps_at_stop = laps;
  assert(ptrace(PTRACE_GETREGS, spinner, 0, &general) == 0 && general.r13 == MARK);
  assert(ptrace(PTRACE_GETREGS, spinner, 0, 8) == -1 && errno == EFAULT);
  assert(ptrace(PTRACE_GETREGSET, sleeper, NT_X86_XSTATE, &set) == 0);
  assert(set.iov_len >= sizeof(struct user_fpregs_struct) && set.iov_len < sizeof extended);
  usleep(5000);
  assert(laps == laps_at_stop && ptrace(PTRACE_DETACH, spinner, 0, 0) == 0);
  while (laps == laps_at_stop) continue;
  return 0;
}

int main(void) {
  assert(pipe(wake) == 0);
  prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  const pthread_t threads[] = {start(spin_with_mark, 0), start(sleep_in_read, 0)};
  while (!laps || !sleeper) usleep(100);
  expect_exit(clone(trace, stack + sizeof stack, CLONE_VM | CLONE_FILES | CLONE_UNTRACED, NULL), 0);
  done = 1;
  send_byte(wake[1]);
  for (int i = 0; i < 2; i++) join(threads[i]);
  printf("%ld laps\n", laps);
}
