// Timers as the source of signals. A guest may enter a call late on a busy machine, so most repeat.
#pragma once

#include <assert.h>
#include <signal.h>
#include <time.h>

static const long MILLISECOND = 1000000;

static inline struct timespec span(long nanoseconds) {
  return (struct timespec){nanoseconds / 1000000000, nanoseconds % 1000000000};
}

static inline long now(void) {
  struct timespec time;
  assert(clock_gettime(CLOCK_MONOTONIC, &time) == 0);
  return time.tv_sec * 1000000000 + time.tv_nsec;
}

static inline timer_t send_after(int number, long delay, long interval) {
  timer_t timer;
  struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = number};
  assert(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
  assert(timer_settime(timer, 0, &(struct itimerspec){span(interval), span(delay)}, NULL) == 0);
  return timer;
}

static inline timer_t send_every(int number, long interval) {
  return send_after(number, interval, interval);
}

static inline void cancel(timer_t timer) { assert(timer_delete(timer) == 0); }

static volatile int fired;

static inline void fire(int number) { fired += number != 0; }

// `fired` is 0 until a signal sets it in half a millisecond.
static inline void arm(void) {
  static timer_t timer;
  static int made;
  if (!made++) signal(SIGALRM, fire), timer = send_after(SIGALRM, 0, 0);
  fired = 0;
  timer_settime(timer, 0, &(struct itimerspec){.it_value = span(MILLISECOND / 2)}, NULL);
}
