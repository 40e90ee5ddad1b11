// what: a timer sends SIGKILL, which gives a tracer no warning, into a loop with no system calls;
//       what was printed just before must not be lost.
// exit: 137
#include <assert.h>
#include <signal.h>
#include <stdio.h>
#include <time.h>

int main(void) {
  timer_t timer;
  struct itimerspec left;
  struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
  assert(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
  assert(timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 80000000}, NULL) == 0);
  for (int i = 0; i < 300; i++) {
    assert(timer_gettime(timer, &left) == 0);
    dprintf(1, "%ld ns to live\n", left.it_value.tv_nsec);
  }
  for (volatile unsigned long spins = 0;; spins++) continue;
}
