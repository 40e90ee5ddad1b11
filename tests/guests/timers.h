// Timers as the source of signals. A guest may enter a call late on a busy machine, so they repeat.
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
