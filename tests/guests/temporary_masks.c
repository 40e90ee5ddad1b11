// what: the masks of ppoll, pselect, epoll_pwait and sigsuspend: in the call, in a handler and after.
#define _GNU_SOURCE
#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <ucontext.h>

#include "timers.h"

#define BIT(number) (1UL << ((number)-1))

enum { PPOLL, PSELECT, EPOLL_PWAIT, SIGSUSPEND, CALLS };

// SIGUSR1 can come only in the call, and SIGUSR2 only outside it.
static const sigset_t OWN = {{BIT(SIGUSR1) | BIT(SIGPWR) | BIT(SIGCHLD)}};
static const sigset_t TEMPORARY = {{BIT(SIGUSR2) | BIT(SIGQUIT)}};

static int epoll;
static volatile unsigned long handled, in_handler, in_frame;

static unsigned long blocked(void) {
  sigset_t mask;
  assert(sigprocmask(SIG_BLOCK, NULL, &mask) == 0);
  return mask.__val[0];
}

static void note(int signal, siginfo_t* info, void* context) {
  handled |= BIT(info->si_signo);
  if (signal != SIGUSR1) return;
  in_handler = blocked();
  in_frame = ((ucontext_t*)context)->uc_sigmask.__val[0];
}

static int wait_in(int call, int milliseconds) {
  const struct timespec time = span(milliseconds * MILLISECOND);
  struct epoll_event event;
  handled = 0;
  if (call == PPOLL) return ppoll(NULL, 0, &time, &TEMPORARY);
  if (call == PSELECT) return pselect(0, NULL, NULL, NULL, &time, &TEMPORARY);
  if (call == EPOLL_PWAIT) return epoll_pwait(epoll, &event, 1, milliseconds, &TEMPORARY);
  return sigsuspend(&TEMPORARY);
}

static void end_by_handler(int call) {
  const timer_t timer = send_after(SIGUSR1, 3 * MILLISECOND, 0);
  assert(wait_in(call, 20000) == -1 && errno == EINTR && (handled & BIT(SIGUSR1)));
  assert(in_handler == (TEMPORARY.__val[0] | BIT(SIGUSR1)) && in_frame == OWN.__val[0]);
  assert(blocked() == OWN.__val[0]);
  cancel(timer);
}

static void check(int call) {
  end_by_handler(call);
  const timer_t ignored = send_every(SIGWINCH, MILLISECOND / 2);
  end_by_handler(call);

  // What the call's mask blocks does not end it, although an ignored signal follows.
  const timer_t deferred = send_after(SIGUSR2, MILLISECOND, 0);
  if (call == SIGSUSPEND) {
    end_by_handler(call);
  } else {
    assert(wait_in(call, 3) == 0 && blocked() == OWN.__val[0]);
  }
  cancel(deferred);
  cancel(ignored);

  // An ignored signal that is blocked stays pending, and then wakes a call that unblocks it.
  if (call == SIGSUSPEND) return;
  raise(SIGCHLD);
  assert(call == EPOLL_PWAIT ? wait_in(call, 20000) == -1 && errno == EINTR : !wait_in(call, 1));
  assert(blocked() == OWN.__val[0]);
}

// The kernel hands out the lowest number first, and here a lower one is always pending.
static void end_in_storm(int call) {
  const timer_t ignored = send_every(SIGWINCH, 2000);
  const timer_t timer = send_after(SIGPWR, MILLISECOND, 0);
  assert(wait_in(call, 20000) == -1 && errno == EINTR && handled == BIT(SIGPWR));
  if (call != SIGSUSPEND) assert(wait_in(call, 2) == 0);
  cancel(ignored);
  cancel(timer);
  assert(blocked() == OWN.__val[0]);
}

int main(void) {
  const struct sigaction action = {.sa_sigaction = note, .sa_flags = SA_SIGINFO | SA_RESTART};
  assert(sigaction(SIGUSR1, &action, NULL) == 0 && sigaction(SIGUSR2, &action, NULL) == 0);
  assert(sigaction(SIGPWR, &action, NULL) == 0 && sigprocmask(SIG_SETMASK, &OWN, NULL) == 0);
  epoll = epoll_create1(0);
  for (int call = 0; call < CALLS; call++) {
    check(call);
    end_in_storm(call);
    if (call == SIGSUSPEND) continue;
    for (int i = 0; i < 6; i++) assert(wait_in(call, 0) == 0);
    check(call);
  }
  printf("%ld\n", now());
}
