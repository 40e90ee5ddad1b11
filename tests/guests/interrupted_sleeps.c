// what: a timer's signal meets a blocked call: EINTR, a restart, the time left, or no trace at all.
#define _GNU_SOURCE
#include <assert.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

static int ends[2];
static sigset_t none;

static void feed(int signal) { assert(write(ends[1], &signal, 1) == 1); }

// Late enough that even a busy machine has entered the next call.
static void send_soon(int number) {
  timer_t timer;
  struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = number};
  assert(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
  assert(timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 100000000}, NULL) == 0);
}

int main(void) {
  char byte;
  struct timespec left, brief = {.tv_nsec = 1};
  assert(pipe(ends) == 0);
  sigaction(SIGUSR1, &(struct sigaction){.sa_handler = feed}, NULL);
  sigaction(SIGUSR2, &(struct sigaction){.sa_handler = feed, .sa_flags = SA_RESTART}, NULL);
  for (int i = 0; i < 10; i++) {
    feed(0);
    assert(read(ends[0], &byte, 1) == 1 && nanosleep(&brief, NULL) == 0);
  }

  send_soon(SIGUSR2);
  assert(read(ends[0], &byte, 1) == 1 && byte == SIGUSR2);
  send_soon(SIGUSR1);
  assert(read(ends[0], &byte, 1) == -1 && errno == EINTR);
  send_soon(SIGUSR2);
  assert(nanosleep(&(struct timespec){.tv_sec = 20}, &left) == -1 && errno == EINTR);
  printf("%ld.%09ld left\n", left.tv_sec, left.tv_nsec);
  send_soon(SIGWINCH);
  assert(nanosleep(&(struct timespec){.tv_nsec = 130000000}, &left) == 0);
  send_soon(SIGCONT);
  assert(ppoll(NULL, 0, &(struct timespec){.tv_nsec = 130000000}, &none) == 0);
  printf("%ld.%09ld left\n", left.tv_sec, left.tv_nsec);
}
