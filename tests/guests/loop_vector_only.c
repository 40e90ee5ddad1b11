// what: a timer interrupts a loop in which only a vector register moves; the handler reads it too.
#define _GNU_SOURCE
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static volatile int fired;
static volatile unsigned in_frame;

static void on_alarm(int signal, siginfo_t* info, void* context) {
  in_frame = ((ucontext_t*)context)->uc_mcontext.fpregs->_xmm[9].element[0];
  fired = 1;
}

int main(void) {
  sigaction(SIGALRM, &(struct sigaction){.sa_sigaction = on_alarm, .sa_flags = SA_SIGINFO}, NULL);
  for (int round = 0; round < 5; round++) {
    long steps;
    fired = 0;
    ualarm(2000, 0);
    __asm__ volatile(
        "   pxor %%xmm9, %%xmm9; pcmpeqd %%xmm8, %%xmm8\n"
        "1: psubq %%xmm8, %%xmm9; cmpl $0, %1; je 1b\n"
        "   movq %%xmm9, %0"
        : "=r"(steps)
        : "m"(fired)
        : "xmm8", "xmm9", "cc");
    printf("%ld steps, handler saw %u\n", steps, in_frame);
  }
}
