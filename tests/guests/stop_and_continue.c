// what: the program stops itself, and a timer continues it.
#include <assert.h>
#include <signal.h>
#include <stdio.h>
#include <time.h>

int main(void) {
  timer_t timer;
  struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGCONT};
  const struct timespec period = {.tv_nsec = 5000000};
  assert(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
  assert(timer_settime(timer, 0, &(struct itimerspec){period, period}, NULL) == 0);
  // Some kernels do not rearm a timer whose signal is ignored, so it is waited for.
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, SIGCONT);
  sigprocmask(SIG_BLOCK, &set, NULL);
  for (int i = 0; i < 10; i++) {
    assert(sigwaitinfo(&set, NULL) == SIGCONT && raise(SIGSTOP) == 0);
    printf("%ld\n", clock());
  }
}
