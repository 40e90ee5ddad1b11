// what: children exit while threads sleep in calls that any signal would end. With SIGCHLD at its
//       default, none fails with EINTR and none is cut short.
#define _GNU_SOURCE
#include <sys/epoll.h>
#include <sys/socket.h>

#include "tasks.h"

enum { SIZE = 1 << 18, LONG_WAIT_S = 1000, SLEEPERS = 4 };
static char sent[SIZE], received[SIZE];
static int full[2], idle[2], pair[2];
static sigset_t awaited;
static atomic_int begun;

// Only the thread that forks makes SIGCHLD likely to pick it, so each has children of its own.
static void begin(void) {
  if (must_fork() == 0) usleep(1000 + random_below(2000)), _exit(0);
  begun++;
}

static void* in_write(void* unused) {
  begin();
  assert(write(full[1], sent, SIZE) == SIZE);
  return NULL;
}

static void* in_epoll_wait(void* unused) {
  struct epoll_event event = {EPOLLIN};
  const int epoll = epoll_create1(0);
  assert(epoll_ctl(epoll, EPOLL_CTL_ADD, idle[0], &event) == 0);
  begin();
  assert(epoll_wait(epoll, &event, 1, -1) == 1);
  return NULL;
}

static void* in_recv(void* unused) {
  char bytes[2];
  const struct timeval limit = {LONG_WAIT_S};
  assert(setsockopt(pair[0], SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit) == 0);
  begin();
  assert(recv(pair[0], bytes, 2, MSG_WAITALL) == 2);
  return NULL;
}

static void* in_sigtimedwait(void* unused) {
  begin();
  assert(sigtimedwait(&awaited, NULL, &(struct timespec){LONG_WAIT_S}) == SIGUSR1);
  return NULL;
}

int main(void) {
  assert(pipe(full) == 0 && pipe(idle) == 0 && socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0);
  sigaddset(&awaited, SIGUSR1);
  sigprocmask(SIG_BLOCK, &awaited, NULL);
  send_byte(pair[1]);
  const pthread_t sleepers[SLEEPERS] = {start(in_write, 0), start(in_epoll_wait, 0),
                                        start(in_recv, 0), start(in_sigtimedwait, 0)};
  while (begun < SLEEPERS) usleep(100);
  for (int i = 0; i < 8; i++) {
    if (must_fork() == 0) _exit(0);
  }
  for (pid_t child; (child = wait(NULL)) > 0;) printf("%d ", child);
  assert(errno == ECHILD);

  for (long total = 0, got; total < SIZE; total += got) {
    assert((got = read(full[0], received, SIZE)) > 0);
  }
  send_byte(idle[1]);
  send_byte(pair[1]);
  kill(getpid(), SIGUSR1);
  for (int i = 0; i < SLEEPERS; i++) join(sleepers[i]);
  puts("ended");
}
