// what: the program's own seccomp filter fails one hot call, traps a second and kills on a third.
#define _GNU_SOURCE
#include <assert.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define RULE(number, action) BPF_JUMP(BPF_JMP | BPF_JEQ, number, 0, 1), BPF_STMT(BPF_RET, action)

static void on_trap(int signal, siginfo_t* info, void* context) {
  assert(info->si_syscall == SYS_getuid);
  dprintf(1, "trapped at %p\n", info->si_call_addr);
  ((ucontext_t*)context)->uc_mcontext.gregs[REG_RAX] = 4242;
}

int main(void) {
  int error = 1 + getchar() % 30, status;
  struct sock_filter rules[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), RULE(SYS_getppid, SECCOMP_RET_ERRNO | error),
      RULE(SYS_getuid, SECCOMP_RET_TRAP),    RULE(SYS_getgid, SECCOMP_RET_KILL_PROCESS),
      BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
  };
  for (int i = 0; i < 500; i++) assert(syscall(SYS_getppid) >= 0);
  sigaction(SIGSYS, &(struct sigaction){.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO}, NULL);
  assert(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
  assert(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){8, rules}) == 0);
  for (int i = 0; i < 500; i++) assert(syscall(SYS_getppid) == -1 && errno == error);
  assert(syscall(SYS_getuid) == 4242);
  if (fork() == 0) _exit(syscall(SYS_getgid) != 0);
  assert(wait(&status) > 0 && WIFSIGNALED(status) && WTERMSIG(status) == SIGSYS);
  printf("errno %d\n", errno);
}
