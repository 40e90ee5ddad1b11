// what: timers signal one chosen thread each, spinning or asleep, and another signals the group, of
//       which only some threads accept it.
#define _GNU_SOURCE
#include "tasks.h"
#include "timers.h"

enum { THREADS = 3, SLEEPING = 2, TICKS = 4 };
static _Thread_local long name = -1;
static _Thread_local volatile unsigned long spins, history;
static atomic_int own_ticks[THREADS], group_ticks;

static void on_own_tick(int number, siginfo_t* info, void* context) {
  assert(info->si_code == SI_TIMER && info->si_int == name);
  history = history * 31 + spins;
  own_ticks[name]++;
}

static void on_group_tick(int number) {
  assert(name > 0);
  history = history * 37 + spins;
  group_ticks++;
}

static void* await_ticks(void* argument) {
  name = (long)argument;
  sigset_t none;
  sigemptyset(&none);
  if (name > 0) pthread_sigmask(SIG_SETMASK, &none, NULL);
  struct sigevent event = {
      .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGUSR1, .sigev_value.sival_int = (int)name};
  event._sigev_un._tid = gettid();
  timer_t timer;
  assert(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
  const struct itimerspec period = {span(2 * MILLISECOND), span(MILLISECOND)};
  assert(timer_settime(timer, 0, &period, NULL) == 0);
  for (; own_ticks[name] < TICKS || group_ticks < TICKS; spins++) {
    if (name == SLEEPING) pause();
  }
  cancel(timer);
  return (void*)history;
}

int main(void) {
  sigset_t group;
  sigemptyset(&group);
  sigaddset(&group, SIGALRM);
  sigprocmask(SIG_BLOCK, &group, NULL);
  sigaction(SIGUSR1, &(struct sigaction){.sa_sigaction = on_own_tick, .sa_flags = SA_SIGINFO},
            NULL);
  signal(SIGALRM, on_group_tick);
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++) threads[i] = start(await_ticks, i);
  send_every(SIGALRM, 2 * MILLISECOND);
  for (int i = 0; i < THREADS; i++) printf("%lx\n", join(threads[i]));
}
