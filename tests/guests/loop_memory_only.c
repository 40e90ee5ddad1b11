// what: a timer interrupts a loop in which registers and flags repeat and only one word of memory moves.
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static volatile int fired;
static unsigned long counter;

static void on_alarm(int signal) { fired = signal; }

int main(void) {
  signal(SIGALRM, on_alarm);
  for (int round = 0; round < 5; round++) {
    fired = 0;
    ualarm(2000, 0);
    // A step of 256 leaves the parity and half-carry flags alone.
    __asm__ volatile("1: addq $256, %0; cmpl $0, %1; je 1b" : "+m"(counter) : "m"(fired) : "cc");
    printf("%lu steps\n", counter / 256);
  }
}
