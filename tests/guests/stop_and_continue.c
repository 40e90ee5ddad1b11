// what: the program stops itself, and a timer continues it.
#include <assert.h>
#include <signal.h>
#include <stdio.h>
#include <time.h>

enum { TIMERS = 8 };

int main(void) {
  for (int round = 0; round < 5; round++) {
    // Later and later, since one that fires before the stop is of no use.
    timer_t timers[TIMERS];
    for (long i = 0, milliseconds = 5; i < TIMERS; i++, milliseconds *= 3) {
      struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGCONT};
      const struct timespec delay = {milliseconds / 1000, milliseconds % 1000 * 1000000};
      assert(timer_create(CLOCK_MONOTONIC, &event, timers + i) == 0);
      assert(timer_settime(timers[i], 0, &(struct itimerspec){.it_value = delay}, NULL) == 0);
    }
    assert(raise(SIGSTOP) == 0);
    for (int i = 0; i < TIMERS; i++) assert(timer_delete(timers[i]) == 0);
    printf("%ld\n", clock());
  }
}
