// what: a thread blocks in poll, ppoll, select and epoll_wait, while a sibling watches the results
//       and the time that is left.
#define _GNU_SOURCE
#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>

#include "sleeper.h"

enum { LONG_WAIT_S = 1000 };
static int ends[2], idle[2], epoll;

static void make_readable(void) { send_byte(ends[1]); }

static struct pollfd* poll_requests(void) {
  struct pollfd* requests = (struct pollfd*)watched;
  requests[0] = (struct pollfd){idle[0], POLLIN, -1};
  requests[1] = (struct pollfd){ends[0], POLLIN, -1};
  return requests;
}

static void in_poll(void) {
  struct pollfd* requests = poll_requests();
  assert(poll(requests, 2, -1) == 1 && requests[0].revents == 0 && requests[1].revents == POLLIN);
  await_byte(ends[0]);
}

static void in_ppoll(void) {
  struct pollfd* requests = poll_requests();
  struct timespec* left = (struct timespec*)&watched[4];
  sigset_t mask;
  sigfillset(&mask);
  left->tv_sec = LONG_WAIT_S;
  assert(syscall(SYS_ppoll, requests, 2, left, &mask, 8) == 1 && requests[1].revents == POLLIN);
  assert(left->tv_sec < LONG_WAIT_S);
  await_byte(ends[0]);
}

static void in_select(void) {
  fd_set* readable = (fd_set*)&watched[4];
  struct timeval* left = (struct timeval*)watched;
  left->tv_sec = LONG_WAIT_S;
  FD_SET(idle[0], readable);
  FD_SET(ends[0], readable);
  assert(syscall(SYS_select, FD_SETSIZE, readable, NULL, NULL, left) == 1);
  assert(FD_ISSET(ends[0], readable) && !FD_ISSET(idle[0], readable));
  await_byte(ends[0]);
}

static void in_epoll_wait(void) {
  struct epoll_event* events = (struct epoll_event*)watched;
  assert(epoll_wait(epoll, events, 4, -1) == 1 && events[0].data.ptr == ends);
  await_byte(ends[0]);
}

int main(void) {
  assert(pipe(ends) == 0 && pipe(idle) == 0);
  epoll = epoll_create1(0);
  assert(epoll_ctl(epoll, EPOLL_CTL_ADD, ends[0], &(struct epoll_event){EPOLLIN, {ends}}) == 0);
  block_and_wake("poll", in_poll, make_readable);
  block_and_wake("ppoll", in_ppoll, make_readable);
  block_and_wake("select", in_select, make_readable);
  block_and_wake("epoll_wait", in_epoll_wait, make_readable);
}
