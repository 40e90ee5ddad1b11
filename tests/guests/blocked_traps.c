// what: the signals that drec's traps use stay blocked, ignored, handled or pending as they were.
#include <assert.h>
#include <cpuid.h>
#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <x86intrin.h>

static volatile int delivered[NSIG];
static unsigned long sum;

static void count(int signal) { delivered[signal]++; }

static void trap_in_every_way(void) {
  for (int i = 0; i < 10; i++) {
    unsigned a, b, c, d;
    __cpuid(0, a, b, c, d);
    sum = sum * 31 + __rdtsc() + a + b + c + d;
    assert(syscall(SYS_clock_gettime, 0, 8) == -1);
    assert(syscall(SYS_brk, 0) > 0);
  }
}

static void check(int number, void (*handler)(int), int blocked, int pending) {
  sigset_t set;
  struct sigaction action;
  trap_in_every_way();
  assert(sigaction(number, NULL, &action) == 0 && action.sa_handler == handler);
  assert(sigprocmask(SIG_BLOCK, NULL, &set) == 0 && sigismember(&set, number) == blocked);
  assert(sigpending(&set) == 0 && sigismember(&set, number) == pending);
}

int main(void) {
  const int numbers[] = {SIGSYS, SIGSEGV, SIGTRAP, SIGBUS};
  for (int i = 0; i < 4; i++) {
    const int number = numbers[i];
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    signal(number, SIG_IGN);
    check(number, SIG_IGN, 0, 0);
    signal(number, count);
    for (int to_thread = 0; to_thread < 2; to_thread++) {
      sigprocmask(SIG_BLOCK, &set, NULL);
      check(number, count, 1, 0);
      assert((to_thread ? raise(number) : kill(getpid(), number)) == 0);
      check(number, count, 1, 1);
      assert(delivered[number] == to_thread);
      sigprocmask(SIG_UNBLOCK, &set, NULL);
      assert(delivered[number] == to_thread + 1);
    }
  }
  printf("sum %lx\n", sum);
}
