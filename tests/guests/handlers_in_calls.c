// what: a handler meets each family of blocked calls, among ignored signals: EINTR, a restart, the
// count so far, or the time left.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/msg.h>
#include <sys/sem.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "timers.h"

static const struct timespec LONG = {20, 0};
static char bytes[1 << 20];
static int ends[2], stream[2], counter, locks[2], epoll, semaphore, queue, word;
static volatile int handled;
static void (*volatile release)(void);

// The first signal is to restart the call, and only the second lets it end.
static void note(int signal) {
  sigset_t mask;
  assert(sigprocmask(SIG_BLOCK, NULL, &mask) == 0);
  assert(sigismember(&mask, signal) && !sigismember(&mask, SIGWINCH));
  if (++handled == 2 && release) release();
}

static void feed_pipe(void) { assert(write(ends[1], "x", 1) == 1); }
static void feed_socket(void) { assert(write(stream[1], "x", 1) == 1); }
static void feed_counter(void) { assert(eventfd_write(counter, 1) == 0); }
static void unlock(void) { assert(flock(locks[0], LOCK_UN) == 0); }
static void change_word(void) { word = 1; }

static timer_t timer;

static void begin(int flags, void (*releasing)(void)) {
  sigaction(SIGUSR1, &(struct sigaction){.sa_handler = note, .sa_flags = flags}, NULL);
  handled = 0;
  release = releasing;
  timer = send_every(SIGUSR1, 4 * MILLISECOND);
}

static void end(int as_expected, int line) {
  cancel(timer);
  if (!as_expected) fprintf(stderr, "line %d: errno %d\n", line, errno);
  assert(as_expected && handled >= (release ? 2 : 1));
}

#define ENDS(flags, releasing, condition) (begin(flags, releasing), end(condition, __LINE__))
#define FAILS(flags, call) ENDS(flags, NULL, (call) == -1 && errno == EINTR)

static void restart_if_asked(void) {
  FAILS(0, read(ends[0], bytes, 9));
  ENDS(SA_RESTART, feed_pipe, read(ends[0], bytes, 9) == 1);
  FAILS(0, recv(stream[0], bytes, 9, 0));
  ENDS(SA_RESTART, feed_socket, recv(stream[0], bytes, 9, 0) == 1);
  ENDS(SA_RESTART, feed_counter, read(counter, bytes, 8) == 8);
  FAILS(0, flock(locks[1], LOCK_EX));
  ENDS(SA_RESTART, unlock, flock(locks[1], LOCK_EX) == 0);
  FAILS(0, syscall(SYS_futex, &word, FUTEX_WAIT, 0, NULL));
  ENDS(SA_RESTART, change_word, syscall(SYS_futex, &word, FUTEX_WAIT, 0, NULL) && errno == EAGAIN);
  FAILS(0, open("fifo", O_RDONLY));
}

static void never_restart(void) {
  FAILS(SA_RESTART, pause());
  FAILS(SA_RESTART, poll(NULL, 0, 20000));
  FAILS(SA_RESTART, epoll_wait(epoll, (void*)bytes, 1, -1));
  FAILS(SA_RESTART, syscall(SYS_futex, &word, FUTEX_WAIT, word, &LONG));
  FAILS(SA_RESTART, semop(semaphore, &(struct sembuf){0, -1, 0}, 1));
  FAILS(SA_RESTART, msgrcv(queue, bytes, 9, 0, 0));
  FAILS(SA_RESTART, sigtimedwait(&(sigset_t){{0}}, NULL, &LONG));
  assert(setsockopt(stream[0], SOL_SOCKET, SO_RCVTIMEO, &LONG, sizeof LONG) == 0);
  FAILS(SA_RESTART, recv(stream[0], bytes, 9, 0));
}

static void return_a_part(void) {
  long count;
  ENDS(SA_RESTART, NULL, (count = write(ends[1], bytes, sizeof bytes)) > 0);
  assert(read(ends[0], bytes, sizeof bytes) == count);
  ENDS(SA_RESTART, NULL, (count = send(stream[1], bytes, sizeof bytes, 0)) > 0);
  ENDS(SA_RESTART, NULL, recv(stream[0], bytes, sizeof bytes, MSG_WAITALL) == count);
}

static void check_left(long start, long seconds, long nanoseconds) {
  const long used = (LONG.tv_sec - seconds) * 1000000000 - nanoseconds;
  // The kernel may plan to wake a sleeper late, and rounds a timeval down.
  assert(used > -MILLISECOND && used <= now() - start + 1000);
  printf("%ld\n", used);
}

static void tell_time_left(void) {
  struct timespec left;
  long start = now();
  FAILS(SA_RESTART, syscall(SYS_nanosleep, &LONG, &left));
  check_left(start, left.tv_sec, left.tv_nsec);
  start = now();
  ENDS(0, NULL, clock_nanosleep(CLOCK_MONOTONIC, 0, &LONG, &left) == EINTR);
  check_left(start, left.tv_sec, left.tv_nsec);
  const struct timespec until = span(now() + LONG.tv_sec * 1000000000);
  left.tv_sec = -1;
  ENDS(0, NULL, clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, &left) == EINTR);
  assert(left.tv_sec == -1);
  start = now();
  left = LONG;
  FAILS(SA_RESTART, syscall(SYS_ppoll, NULL, 0, &left, &(sigset_t){{0}}, 8));
  check_left(start, left.tv_sec, left.tv_nsec);
  struct timeval rest = {LONG.tv_sec, 0};
  start = now();
  FAILS(SA_RESTART, syscall(SYS_select, 0, NULL, NULL, NULL, &rest));
  check_left(start, rest.tv_sec, rest.tv_usec * 1000);
}

int main(void) {
  assert(pipe(ends) == 0 && socketpair(AF_UNIX, SOCK_STREAM, 0, stream) == 0);
  for (int i = 0; i < 2; i++) locks[i] = open("lock", O_RDWR | O_CREAT, 0600);
  assert(flock(locks[0], LOCK_EX) == 0 && mkfifo("fifo", 0600) == 0);
  counter = eventfd(0, 0);
  epoll = epoll_create1(0);
  semaphore = semget(IPC_PRIVATE, 1, 0600);
  queue = msgget(IPC_PRIVATE, 0600);
  for (int i = 0; i < 6; i++) {
    feed_pipe();
    assert(read(ends[0], bytes, 1) == 1 && send(stream[1], "x", 1, 0) == 1);
    assert(recv(stream[0], bytes, 1, 0) == 1 && syscall(SYS_getpid) > 0);
    assert(poll(NULL, 0, 0) == 0 && epoll_wait(epoll, (void*)bytes, 1, 0) == 0);
  }

  send_every(SIGWINCH, 3 * MILLISECOND / 2);
  restart_if_asked();
  never_restart();
  return_a_part();
  tell_time_left();
  assert(semctl(semaphore, 0, IPC_RMID) == 0 && msgctl(queue, IPC_RMID, NULL) == 0);
}
