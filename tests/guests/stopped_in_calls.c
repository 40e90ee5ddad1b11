// what: a stop fails some blocked calls and restarts the others, which a handler can then end.
#define _GNU_SOURCE
#include <errno.h>
#include <linux/futex.h>
#include <poll.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "timers.h"

enum { EPOLL_WAIT, SIGTIMEDWAIT, WRITE, NANOSLEEP, POLL, FUTEX, CALLS, CONTINUES = 8 };

static int epoll, ends[2];
static char bytes[1 << 20];
static volatile int handled;

static void note(int signal) { handled = signal; }

static int ends_early(int call) {
  struct timespec time = {20, 0};
  int word = 0;
  if (call == WRITE) {
    const long count = write(ends[1], bytes, sizeof bytes);
    return count > 0 && read(ends[0], bytes, sizeof bytes) == count;
  }
  const long result = call == EPOLL_WAIT     ? syscall(SYS_epoll_wait, epoll, bytes, 1, 20000)
                      : call == SIGTIMEDWAIT ? syscall(SYS_rt_sigtimedwait, bytes, NULL, &time, 8)
                      : call == NANOSLEEP    ? syscall(SYS_nanosleep, &time, &time)
                      : call == POLL         ? syscall(SYS_poll, NULL, 0, 20000)
                                             : syscall(SYS_futex, &word, FUTEX_WAIT, 0, &time);
  return result == -1 && errno == EINTR;
}

// Whether it took the handler to end the call.
static int outlasts_stop(int call, long delay) {
  // Later and later, since one that fires before the stop is of no use.
  timer_t continues[CONTINUES];
  for (long i = 0, after = 2 * delay; i < CONTINUES; i++, after *= 3) {
    continues[i] = send_after(SIGCONT, after, 0);
  }
  handled = 0;
  const timer_t ignored = send_after(SIGWINCH, delay / 2, 0);
  const timer_t stop = send_after(SIGSTOP, delay, 0);
  const timer_t handler = send_every(SIGUSR1, 4 * delay);
  assert(ends_early(call));
  const int outlasted = handled != 0;
  cancel(handler);
  cancel(stop);
  cancel(ignored);
  for (int i = 0; i < CONTINUES; i++) cancel(continues[i]);
  return outlasted;
}

int main(void) {
  sigaction(SIGUSR1, &(struct sigaction){.sa_handler = note, .sa_flags = SA_RESTART}, NULL);
  epoll = epoll_create1(0);
  assert(pipe(ends) == 0);
  for (int i = 0; i < 6; i++) assert(syscall(SYS_getpid) > 0 && write(ends[1], "", 0) == 0);

  for (int call = 0; call < NANOSLEEP; call++) {
    // On a busy machine the stop may miss the call.
    for (long delay = 4 * MILLISECOND; outlasts_stop(call, delay); delay *= 2) {
      assert(delay < 2000 * MILLISECOND);
    }
  }
  for (int call = NANOSLEEP; call < CALLS; call++) assert(outlasts_stop(call, 4 * MILLISECOND));
  printf("%ld\n", now());
}
