// what: timer signals arrive in a loop that makes no system calls.
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static volatile sig_atomic_t fired;

static void on_alarm(int signal) { fired = signal; }

int main(void) {
  signal(SIGALRM, on_alarm);
  unsigned long state = 1;
  for (int round = 0; round < 10; round++) {
    long steps = 0;
    fired = 0;
    ualarm(2000, 0);
    for (; !fired; steps++) state = state * 6364136223846793005UL + 1;
    printf("%ld steps, state %lx\n", steps, state);
  }
}
