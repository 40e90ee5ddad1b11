// Waits in each way until its clock shows a deadline, and prints how many waits that took. Each
// begins with a byte from stdin, so that a test can tell the real time that it took at least.
#define _GNU_SOURCE
#include <fcntl.h>
#include <mqueue.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { kMilliseconds = 50, kNanoseconds = kMilliseconds * 1000000, kSecond = 1000000000 };

typedef void Wait(clockid_t clock, const struct timespec* deadline);

static int64_t now(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return time.tv_sec * kSecond + time.tv_nsec;
}

static void by_sleep(clockid_t clock, const struct timespec* deadline) {
  clock_nanosleep(clock, TIMER_ABSTIME, deadline, NULL);
}

static void by_condition(clockid_t clock, const struct timespec* deadline) {
  pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
  pthread_mutex_lock(&mutex);
  pthread_cond_clockwait(&condition, &mutex, clock, deadline);
}

static void by_timerfd(clockid_t clock, const struct timespec* deadline) {
  const int timer = timerfd_create(clock, 0);
  timerfd_settime(timer, TFD_TIMER_ABSTIME, &(struct itimerspec){.it_value = *deadline}, NULL);
  uint64_t expiries;
  if (read(timer, &expiries, sizeof expiries) < 0) abort();
}

static void by_timer(clockid_t clock, const struct timespec* deadline) {
  sigset_t alarm;
  sigemptyset(&alarm);
  sigaddset(&alarm, SIGALRM);
  sigprocmask(SIG_BLOCK, &alarm, NULL);
  timer_t timer;
  timer_create(clock, NULL, &timer);
  timer_settime(timer, TIMER_ABSTIME, &(struct itimerspec){.it_value = *deadline}, NULL);
  sigwaitinfo(&alarm, NULL);
}

static void by_queue(clockid_t clock, const struct timespec* deadline) {
  char name[32];
  snprintf(name, sizeof name, "/drec-test-%d", getpid());
  const mqd_t queue =
      mq_open(name, O_RDONLY | O_CREAT, 0600, &(struct mq_attr){.mq_maxmsg = 1, .mq_msgsize = 1});
  mq_unlink(name);
  if (queue < 0) by_sleep(clock, deadline);  // A system may have no queues.
  mq_timedreceive(queue, name, 1, NULL, deadline);
}

static void by_poll(clockid_t clock, const struct timespec* deadline) {
  (void)clock, (void)deadline;
  poll(NULL, 0, kMilliseconds);
}

static void by_epoll(clockid_t clock, const struct timespec* deadline) {
  (void)clock, (void)deadline;
  epoll_wait(epoll_create1(0), &(struct epoll_event){0}, 1, kMilliseconds);
}

static void by_child(clockid_t clock, const struct timespec* deadline) {
  if (fork() == 0) {
    by_sleep(clock, deadline);
    _exit(0);
  }
  wait(NULL);
}

static void await(const char* name, clockid_t clock, Wait* wait_once) {
  if (getchar() == EOF) abort();
  const int64_t end = now(clock) + kNanoseconds;
  int waits = 0;
  for (; now(clock) < end; ++waits) {
    wait_once(clock, &(struct timespec){end / kSecond, end % kSecond});
  }
  printf("%s %d\n", name, waits);
  fflush(stdout);
}

int main(void) {
  setvbuf(stdin, NULL, _IONBF, 0);
  const clockid_t clocks[] = {CLOCK_MONOTONIC, CLOCK_REALTIME};
  for (int index = 0; index < 2; ++index) {
    await("sleep", clocks[index], by_sleep);
    await("condition", clocks[index], by_condition);
    await("timerfd", clocks[index], by_timerfd);
    await("timer", clocks[index], by_timer);
  }
  await("queue", CLOCK_REALTIME, by_queue);
  await("poll", CLOCK_MONOTONIC, by_poll);
  await("epoll", CLOCK_MONOTONIC, by_epoll);
  await("child", CLOCK_MONOTONIC, by_child);
  return 0;
}
