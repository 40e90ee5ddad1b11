// what: each verdict of a guest's own filter has its native effect, also when filters are stacked,
//       inherited over exec, or synchronised between threads.
#define _GNU_SOURCE
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <time.h>

#include "tasks.h"

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))

enum { HOT = 50, ANY = -1 };

// Gives the verdict on a call, if that has this first argument.
static long install(int number, int argument, unsigned verdict, unsigned flags) {
  struct sock_filter code[] = {LOAD(nr),
                               BPF_JUMP(BPF_JMP | BPF_JEQ, number, 0, 3),
                               LOAD(args[0]),
                               BPF_JUMP(BPF_JMP | BPF_JEQ, argument, 0, argument == ANY ? 0 : 1),
                               BPF_STMT(BPF_RET, verdict),
                               BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)};
  return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &(struct sock_fprog){6, code});
}

static void deny(int number, unsigned verdict) { assert(install(number, ANY, verdict, 0) == 0); }
static int fails_with(int number, int error) { return syscall(number) == -1 && errno == error; }

static void by_argument(void) {
  assert(install(SYS_close, 1, SECCOMP_RET_ERRNO | EBUSY, 0) == 0);
  for (int i = 0; i < HOT; i++) assert(close(dup(1)) == 0 && close(1) == -1 && errno == EBUSY);
  dprintf(1, "still open in %d\n", getpid());
}

static void stacked(void) {
  deny(SYS_getppid, SECCOMP_RET_ERRNO | 5);
  deny(SYS_getppid, SECCOMP_RET_ERRNO | 6);
  deny(SYS_getppid, SECCOMP_RET_TRACE);
  deny(SYS_getuid, SECCOMP_RET_TRACE);
  deny(SYS_getgid, SECCOMP_RET_LOG);
  assert(fails_with(SYS_getppid, 6) && fails_with(SYS_getuid, ENOSYS) && syscall(SYS_getgid) >= 0);
  assert(prctl(PR_GET_SECCOMP) == SECCOMP_MODE_FILTER);
}

// Among them are those that drec needs to start a program.
static void over_exec(void) {
  deny(SYS_getppid, SECCOMP_RET_ERRNO | 7);
  deny(SYS_memfd_create, SECCOMP_RET_KILL_PROCESS);
  deny(SYS_prctl, SECCOMP_RET_KILL_PROCESS);
  execl("/proc/self/exe", "again", "again", (char*)NULL);
  abort();
}

static void ignore(int number) {}

static void trap_while_blocked(void) {
  sigset_t all;
  sigfillset(&all);
  signal(SIGSYS, ignore);
  sigprocmask(SIG_BLOCK, &all, NULL);
  deny(SYS_getppid, SECCOMP_RET_TRAP);
  getppid();
}

static void kill_despite_handler(void) {
  signal(SIGSYS, ignore);
  deny(SYS_getppid, SECCOMP_RET_KILL_THREAD);
  getppid();
}

static void* die_alone(void* survived) {
  deny(SYS_getppid, SECCOMP_RET_KILL_THREAD);
  getppid();
  *(int*)survived = 1;
  return NULL;
}

static void kill_one_thread(void) {
  int survived = 0;
  join(start(die_alone, (long)&survived));
  assert(!survived && getppid() >= 0);
}

static void* call_until_denied(void* unused) {
  while (!fails_with(SYS_getppid, 8)) continue;
  return NULL;
}

static void synchronised(void) {
  const pthread_t other = start(call_until_denied, 0);
  usleep(1000);
  assert(install(SYS_getppid, ANY, SECCOMP_RET_ERRNO | 8, SECCOMP_FILTER_FLAG_TSYNC) == 0);
  join(other);
}

static void in_child(void (*test)(void), int deadly_signal) {
  const pid_t child = must_fork();
  if (child == 0) test(), _exit(0);
  if (deadly_signal != 0) return expect_death(child, deadly_signal);
  expect_exit(child, 0);
}

int main(int argc, char** argv) {
  if (argc > 1) return !fails_with(SYS_getppid, 7);
  assert(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
  in_child(by_argument, 0);
  in_child(stacked, 0);
  in_child(over_exec, 0);
  in_child(trap_while_blocked, SIGSYS);
  in_child(kill_despite_handler, SIGSYS);
  in_child(kill_one_thread, 0);
  in_child(synchronised, 0);
}
