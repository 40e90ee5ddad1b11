// what: queued real-time signals arrive in order with their values, and a timer interrupts each handler.
#include <assert.h>
#include <signal.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

static timer_t timer;
static volatile int handled, inner_ran;

static void inner(int signal, siginfo_t* info, void* context) {
  assert(info->si_code == SI_TIMER && info->si_value.sival_int == 77);
  inner_ran = 1;
}

static void outer(int signal, siginfo_t* info, void* context) {
  assert(info->si_code == SI_QUEUE && info->si_value.sival_int == handled++);
  long spins = 0;
  inner_ran = 0;
  timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1000000}, NULL);
  while (!inner_ran) spins++;
  dprintf(1, "value %d interrupted after %ld spins\n", info->si_value.sival_int, spins);
}

int main(void) {
  sigaction(SIGRTMIN, &(struct sigaction){.sa_sigaction = outer, .sa_flags = SA_SIGINFO}, NULL);
  sigaction(SIGRTMAX, &(struct sigaction){.sa_sigaction = inner, .sa_flags = SA_SIGINFO}, NULL);
  struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGRTMAX};
  event.sigev_value.sival_int = 77;
  assert(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, SIGRTMIN);
  sigprocmask(SIG_BLOCK, &set, NULL);
  for (int i = 0; i < 10; i++) assert(sigqueue(getpid(), SIGRTMIN, (union sigval){i}) == 0);
  assert(handled == 0);
  sigprocmask(SIG_UNBLOCK, &set, NULL);
  assert(handled == 10);
}
