// what: a timer interrupts a loop in which only an x87 register moves.
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static volatile int fired;

static void on_alarm(int signal) { fired = signal; }

int main(void) {
  signal(SIGALRM, on_alarm);
  long double total = 0, one = 1;
  for (int round = 0; round < 5; round++) {
    fired = 0;
    ualarm(2000, 0);
    __asm__ volatile("1: fadd %%st(1), %%st; cmpl $0, %2; je 1b"
                     : "+t"(total)
                     : "u"(one), "m"(fired)
                     : "cc");
    printf("%.0Lf steps\n", total);
  }
}
