// what: under a stream of ignored signals, a wait ends by its time-out: not early, and not never.
#define _GNU_SOURCE
#include <errno.h>
#include <linux/futex.h>
#include <netinet/in.h>
#include <poll.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/sem.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "timers.h"

static int epoll, semaphore, pair[2], listener;
static struct sockaddr_in address = {.sin_family = AF_INET};
static sigset_t none, awaited;
static struct epoll_event event;
static char byte;

#define LASTS(time, condition) \
  for (long start = now(); start != 0; start = 0) assert((condition) && now() - start >= (time))

static void wait_with_arguments(int milliseconds) {
  const long time = milliseconds * MILLISECOND;
  const struct timespec whole = span(time);
  struct timespec left;
  int word = 0;
  LASTS(time, epoll_wait(epoll, &event, 1, milliseconds) == 0);
  LASTS(time, epoll_pwait(epoll, &event, 1, milliseconds, &none) == 0);
  LASTS(time, syscall(SYS_epoll_pwait2, epoll, &event, 1, &whole, &none, 8) == 0);
  LASTS(time, sigtimedwait(&awaited, NULL, &whole) == -1 && errno == EAGAIN);
  LASTS(time, semtimedop(semaphore, &(struct sembuf){0, -1, 0}, 1, &whole) < 0 && errno == EAGAIN);
  LASTS(time, poll(NULL, 0, milliseconds) == 0);
  LASTS(time, nanosleep(&whole, &left) == 0);
  LASTS(time, syscall(SYS_futex, &word, FUTEX_WAIT, 0, &whole) == -1 && errno == ETIMEDOUT);
  LASTS(time, pselect(0, NULL, NULL, NULL, &whole, &none) == 0);
  left = whole;
  LASTS(time, syscall(SYS_ppoll, NULL, 0, &left, &none, 8) == 0 && left.tv_nsec == 0);
  struct timeval rest = {0, time / 1000};
  LASTS(time, syscall(SYS_select, 0, NULL, NULL, NULL, &rest) == 0 && rest.tv_usec == 0);
}

// These count in the kernel's ticks, of which the first may be nearly over.
static void wait_with_settings(void) {
  const long time = 2 * MILLISECOND;
  const struct timeval limit = {0, 12000};
  const int caller = socket(AF_INET, SOCK_STREAM, 0), late = socket(AF_INET, SOCK_STREAM, 0);
  assert(setsockopt(pair[0], SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit) == 0);
  assert(setsockopt(listener, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit) == 0);
  assert(setsockopt(late, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit) == 0);
  LASTS(time, read(pair[0], &byte, 1) == -1 && errno == EAGAIN);
  LASTS(time, accept(listener, NULL, NULL) == -1 && errno == EAGAIN);
  assert(connect(caller, &address, sizeof address) == 0);
  assert(poll(&(struct pollfd){listener, POLLIN, 0}, 1, -1) == 1);  // Its queue is now full.
  LASTS(time, connect(late, &address, sizeof address) == -1 && errno == EINPROGRESS);
}

int main(void) {
  static const struct timespec read_only = {0, 3000000};
  socklen_t size = sizeof address;
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  listener = socket(AF_INET, SOCK_STREAM, 0);
  assert(bind(listener, &address, size) == 0 && listen(listener, 0) == 0);
  assert(getsockname(listener, &address, &size) == 0);
  assert(socketpair(AF_UNIX, SOCK_DGRAM, 0, pair) == 0);
  epoll = epoll_create1(0);
  semaphore = semget(IPC_PRIVATE, 1, 0600);
  signal(SIGUSR1, SIG_IGN);
  sigaddset(&awaited, SIGUSR2);
  sigprocmask(SIG_BLOCK, &awaited, NULL);
  for (int i = 0; i < 6; i++) {
    wait_with_arguments(0);
    assert(write(pair[1], "x", 1) == 1 && read(pair[0], &byte, 1) == 1);
  }

  // SIGCONT wakes a traced task in a way of its own, even if blocked.
  timer_t timer = send_every(SIGCONT, MILLISECOND);
  wait_with_arguments(3);
  cancel(timer);
  timer = send_every(SIGWINCH, MILLISECOND / 2);
  send_every(SIGUSR1, MILLISECOND);
  wait_with_arguments(4);
  wait_with_settings();
  LASTS(read_only.tv_nsec, syscall(SYS_ppoll, NULL, 0, &read_only, &none, 8) == 0);
  assert(read_only.tv_nsec == *(const volatile long*)&read_only.tv_nsec);

  // Neither blocked nor handled, it never becomes pending.
  sigaddset(&awaited, SIGWINCH);
  LASTS(read_only.tv_nsec, sigtimedwait(&awaited, NULL, &read_only) == -1 && errno == EAGAIN);

  sigset_t mask;
  assert(sigprocmask(SIG_BLOCK, NULL, &mask) == 0 && sigismember(&mask, SIGUSR2));
  assert(!sigismember(&mask, SIGWINCH) && semctl(semaphore, 0, IPC_RMID) == 0);
  printf("%ld\n", now());
}
