// what: what drec does to hold a signal back shows nowhere: not with a full queue of signals, not in
//       the order of queued ones, not in the x87's state, and not as ticks that always come in pairs.
#define _GNU_SOURCE
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "timers.h"

static volatile unsigned long progress;

static void with_no_room_in_the_queue(void) {
  struct rlimit before;
  getrlimit(RLIMIT_SIGPENDING, &before);
  setrlimit(RLIMIT_SIGPENDING, &(struct rlimit){0, before.rlim_max});
  signal(SIGALRM, fire);
  for (int round = 0; round < 8; round++) {
    fired = 0;
    ualarm(500, 0);
    while (!fired) progress++;
  }
  setrlimit(RLIMIT_SIGPENDING, &before);
}

static void storing_the_x87_environment(void) {
  static char environment[28];
  for (int round = 0; round < 12; round++) {
    arm();
    __asm__ volatile(
        "1: fld1; fsqrt; fsqrt; fstp %%st; fnstenv (%1); fldenv (%1); incq %0; cmpl $0, %2; je 1b"
        : "+m"(progress)
        : "a"(environment), "m"(fired)
        : "cc", "memory");
  }
  // The kernel may have switched tasks in the last pass.
  __builtin_memset(environment, 0, sizeof environment);
  __asm__ volatile("" : : "r"(environment) : "memory");
}

static volatile int next_value;
static volatile char* guarded;

static void take_value(int signal, siginfo_t* info, void* context) {
  assert(info->si_value.sival_int == next_value++);
}

static void lift_guard(int signal) { mprotect((void*)guarded, 1, PROT_READ); }

// Timers that expire together queue their signals for the thread, in the order of their times.
static void queued_among_faults(void) {
  enum { TIMERS = 3 };
  struct sigaction on_fault = {.sa_handler = lift_guard};
  sigfillset(&on_fault.sa_mask);
  sigaction(SIGSEGV, &on_fault, NULL);
  sigaction(SIGRTMIN, &(struct sigaction){.sa_sigaction = take_value, .sa_flags = SA_SIGINFO},
            NULL);
  guarded = mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  timer_t timers[TIMERS];
  for (int i = 0; i < TIMERS; i++) {
    struct sigevent event = {
        .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGRTMIN, .sigev_value.sival_int = i};
    event._sigev_un._tid = gettid();
    assert(timer_create(CLOCK_MONOTONIC, &event, &timers[i]) == 0);
  }
  for (int round = 0; round < 20; round++) {
    next_value = 0;
    const long due = now() + 2 * MILLISECOND;
    for (int i = 0; i < TIMERS; i++) {
      timer_settime(timers[i], TIMER_ABSTIME, &(struct itimerspec){.it_value = span(due + i)},
                    NULL);
    }
    while (next_value < TIMERS) {
      mprotect((void*)guarded, 1, PROT_NONE);
      for (int i = 0; i < 50000; i++) progress++;
      progress += *guarded;
    }
  }
}

// As a guest would that runs two threads of its own in turn.
static void each_tick_gets_time(void) {
  signal(SIGUSR1, fire);
  fired = 0;
  const timer_t timer = send_every(SIGUSR1, MILLISECOND / 2);
  for (int turns = 0, last = 0; turns < 30; progress++) {
    const int thread = fired % 2;
    turns += thread != last;
    last = thread;
  }
  cancel(timer);
}

int main(void) {
  with_no_room_in_the_queue();
  storing_the_x87_environment();
  queued_among_faults();
  each_tick_gets_time();
  printf("%lu\n", progress);
}
