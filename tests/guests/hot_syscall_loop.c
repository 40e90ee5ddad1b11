// what: timer signals arrive in a loop of quick system calls, and the handler makes the same calls.
#include <assert.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static int main_pipe[2], handler_pipe[2];
static volatile long trips, seen_at[40], ticks;

static void round_trip(int ends[2], long value) {
  long back;
  assert(write(ends[1], &value, 8) == 8 && read(ends[0], &back, 8) == 8 && back == value);
}

static void on_alarm(int signal) {
  round_trip(handler_pipe, -trips);
  seen_at[ticks] = trips;
  if (++ticks < 40) ualarm(1000, 0);
}

int main(void) {
  assert(pipe(main_pipe) == 0 && pipe(handler_pipe) == 0);
  // No SA_RESTART: calls that do not block must not fail with EINTR.
  sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm}, NULL);
  ualarm(1000, 0);
  while (ticks < 40) round_trip(main_pipe, ++trips);
  for (int i = 0; i < 40; i++) printf("%ld\n", seen_at[i]);
}
