// what: a timer interrupts a loop of four 2-byte instructions, none long enough to hold a jump.
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static volatile int fired;

static void on_alarm(int signal) { fired = signal; }

int main(void) {
  signal(SIGALRM, on_alarm);
  for (int round = 0; round < 8; round++) {
    unsigned steps = 0, sum = 0;
    fired = 0;
    ualarm(2000, 0);
    __asm__ volatile("1: inc %%eax; add %%eax, %%edx; cmp %%ecx, (%%rdi); je 1b"
                     : "+a"(steps), "+d"(sum)
                     : "c"(0), "D"(&fired)
                     : "cc", "memory");
    printf("%u steps, sum %x\n", steps, sum);
  }
}
