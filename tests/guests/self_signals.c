// what: signals that a program sends itself: hot, several at once, queued, nested and one-shot.
#define _GNU_SOURCE
#include <assert.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/syscall.h>
#include <unistd.h>

static char spare_stack[1 << 16];
static volatile unsigned long sum, handled;

static void note(int signal, siginfo_t* info, void* context) {
  stack_t stack;
  assert(sigaltstack(NULL, &stack) == 0 && stack.ss_flags == SS_ONSTACK);
  sum = sum * 31 + signal + info->si_pid + (unsigned long)context;
  if (info->si_code == SI_QUEUE) sum += info->si_value.sival_int;
  handled++;
  if (signal == SIGUSR2) raise(SIGUSR1);
}

static void handle(int number, int flags) {
  struct sigaction action = {.sa_sigaction = note, .sa_flags = SA_SIGINFO | SA_ONSTACK | flags};
  assert(sigaction(number, &action, NULL) == 0);
}

static void expect(unsigned long count) {
  assert(handled == count);
  handled = 0;
}

int main(void) {
  assert(sigaltstack(&(stack_t){.ss_sp = spare_stack, .ss_size = sizeof spare_stack}, NULL) == 0);
  const int numbers[] = {SIGUSR1, SIGUSR2, SIGRTMIN, SIGPIPE, SIGSEGV, SIGSYS};
  for (int i = 0; i < 6; i++) handle(numbers[i], 0);
  sigset_t all, none;
  sigfillset(&all);
  sigemptyset(&none);
  int ends[2], epoll = epoll_create1(0);
  assert(pipe(ends) == 0 && close(ends[0]) == 0);

  for (int round = 0; round < 20; round++) {
    assert(kill(getpid(), SIGUSR2) == 0);
    expect(2);
    assert(write(ends[1], "x", 1) == -1 && errno == EPIPE);
    expect(1);
    assert(raise(SIGWINCH) == 0);

    // These look like a fault and like a trapped call.
    siginfo_t fake = {.si_code = 1};
    assert(syscall(SYS_rt_sigqueueinfo, getpid(), SIGSEGV, &fake) == 0);
    assert(syscall(SYS_rt_sigqueueinfo, getpid(), SIGSYS, &fake) == 0);
    expect(2);

    sigprocmask(SIG_SETMASK, &all, NULL);
    for (int i = 0; i < 3; i++) sigqueue(getpid(), SIGRTMIN, (union sigval){.sival_int = i});
    raise(SIGUSR1);
    sigprocmask(SIG_SETMASK, &none, NULL);
    expect(4);

    sigprocmask(SIG_SETMASK, &all, NULL);
    raise(SIGUSR1);
    assert(sigsuspend(&none) == -1 && errno == EINTR);
    raise(SIGUSR1);
    assert(ppoll(NULL, 0, NULL, &none) == -1 && errno == EINTR);
    raise(SIGUSR1);
    struct epoll_event event;
    assert(epoll_pwait(epoll, &event, 1, -1, &none) == -1 && errno == EINTR);
    raise(SIGUSR1);
    assert(sigwaitinfo(&all, NULL) == SIGUSR1);
    expect(3);
    sigprocmask(SIG_SETMASK, &none, NULL);
  }
  printf("sum %lx\n", sum);
}
