// what: read is restarted only under SA_RESTART; nanosleep, ppoll and sigsuspend never are,
//       and the last two put the old signal mask back.
#define _GNU_SOURCE
#include <assert.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

static int ends[2];
static volatile int ticks, ticks_until_fed;

static void on_alarm(int signal) {
  ticks++;
  if (--ticks_until_fed == 0) assert(write(ends[1], "x", 1) == 1);
}

int main(void) {
  char byte;
  assert(pipe(ends) == 0);
  sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm}, NULL);
  ualarm(5000, 5000);
  assert(read(ends[0], &byte, 1) == -1 && errno == EINTR);

  sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm, .sa_flags = SA_RESTART}, NULL);
  ticks_until_fed = 4;
  assert(read(ends[0], &byte, 1) == 1 && ticks_until_fed <= 0);
  struct timespec left;
  assert(nanosleep(&(struct timespec){.tv_sec = 20}, &left) == -1 && errno == EINTR);
  printf("%ld.%09ld s left\n", left.tv_sec, left.tv_nsec);

  sigset_t none, alarm_only, now;
  sigemptyset(&none);
  sigemptyset(&alarm_only);
  sigaddset(&alarm_only, SIGALRM);
  sigprocmask(SIG_BLOCK, &alarm_only, NULL);
  int before = ticks;
  raise(SIGALRM);
  assert(ppoll(&(struct pollfd){ends[0], POLLIN, 0}, 1, NULL, &none) == -1 && errno == EINTR);
  assert(ticks == before + 1);
  assert(sigsuspend(&none) == -1 && errno == EINTR && ticks == before + 2);
  sigprocmask(SIG_BLOCK, NULL, &now);
  assert(sigismember(&now, SIGALRM));
  printf("%d ticks\n", ticks);
}
