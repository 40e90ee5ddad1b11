// Loops that a timer interrupts. Each line of output holds numbers for the benchmark to read.
//
//   tight             counts to 10^9 at 100 ticks a second   ticks, seconds
//   heap MIB TICKS    waits for each tick, on a large heap   0, then the steps up to each tick
//   computing US      a second of ticks US apart, or none    ticks, seconds, steps
//   calling US        the same, with a call in each step
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { MIB = 1 << 20, PAGES_CHANGED = 4 };

static volatile long ticks;
static volatile sig_atomic_t storm_is_over;

static void count_tick(int number) { ticks += number == SIGALRM; }

static void end_storm(int number) {
  ualarm(0, 0);
  storm_is_over = number;
}

static double seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

// A chain of multiplications, so that a step takes the same time with or without a probe in it.
static void compute(void) {
  static volatile unsigned long state = 1;
  unsigned long value = state;
  for (int i = 0; i < 64; i++) value = value * value + 12345;
  state = value;
}

static void make_call(void) { getppid(); }

static int tight(void) {
  const double start = seconds();
  ualarm(10000, 10000);
  for (volatile long counter = 0; counter < 1000000000; counter++) continue;
  ualarm(0, 0);
  printf("%ld %f\n", ticks, seconds() - start);
  return 0;
}

static int on_heap(long size, long wanted) {
  static char* volatile heap;
  heap = malloc(size);
  if (heap == NULL) return 1;
  memset(heap, 1, size);
  dprintf(1, "0\n");
  while (wanted > 0) {
    for (long page = 0; page < PAGES_CHANGED; page++) heap[size / PAGES_CHANGED * page]++;
    long steps = 0;
    ticks = 0;
    for (ualarm(2000, 0); ticks == 0; steps++) compute();
    dprintf(1, "%ld\n", steps);
    wanted -= steps > 0;  // A tick that came within ualarm() needed no position.
  }
  return 0;
}

static int storm(void (*step)(void), long interval) {
  // Of two pending signals the lower is delivered first. With the mask, that lets the storm end
  // even if it leaves no time for anything else.
  struct sigaction action = {.sa_handler = end_storm};
  sigfillset(&action.sa_mask);
  sigaction(SIGUSR1, &action, NULL);
  struct sigevent end = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGUSR1};
  timer_t timer;
  if (timer_create(CLOCK_MONOTONIC, &end, &timer) != 0) return 1;
  const double start = seconds();
  timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_sec = 1}, NULL);
  long steps = 0;
  for (ualarm(interval, interval); !storm_is_over; steps++) step();
  ualarm(0, 0);
  printf("%ld %f %ld\n", ticks, seconds() - start, steps);
  return 0;
}

int main(int argc, char** argv) {
  signal(SIGALRM, count_tick);
  const char* mode = argc > 1 ? argv[1] : "";
  const long first = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
  const long second = argc > 3 ? strtol(argv[3], NULL, 10) : 0;
  if (strcmp(mode, "tight") == 0) return tight();
  if (strcmp(mode, "heap") == 0) return on_heap(first * MIB, second);
  if (strcmp(mode, "computing") == 0) return storm(compute, first);
  if (strcmp(mode, "calling") == 0) return storm(make_call, first);
  return 2;
}
