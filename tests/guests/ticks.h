// Timers for guests that count the signals which interrupt them.
#pragma once

#include <assert.h>
#include <signal.h>
#include <time.h>

static volatile int fired;

static void fire(int signal) { fired += signal != 0; }

static inline timer_t make_timer(int signal) {
  timer_t timer;
  struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = signal};
  const int failed = timer_create(CLOCK_MONOTONIC, &event, &timer);
  assert(!failed);
  return timer;
}

static inline void set_timer(timer_t timer, long first_us, long then_us) {
  timer_settime(timer, 0, &(struct itimerspec){{0, then_us * 1000}, {0, first_us * 1000}}, NULL);
}

// `fired` is 0 until a signal sets it in half a millisecond.
static inline void arm(void) {
  static timer_t timer;
  static int made;
  if (!made++) signal(SIGALRM, fire), timer = make_timer(SIGALRM);
  fired = 0;
  set_timer(timer, 500, 0);
}
