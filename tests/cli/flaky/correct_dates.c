// what: deadlines, a timer and a new file's time all agree with the clock
// build: cc -O2 -g -pthread
#include <errno.h>
#include <semaphore.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <time.h>
#include <unistd.h>

static const int64_t kSecond = 1000000000;

static int64_t now(void) {
  struct timespec time;
  clock_gettime(CLOCK_REALTIME, &time);
  return time.tv_sec * kSecond + time.tv_nsec;
}

static int wait_until(int way, struct timespec deadline) {
  if (way == 0) return clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, &deadline, NULL) == 0;
  if (way == 1) {
    sem_t never;
    sem_init(&never, 0, 0);
    return sem_timedwait(&never, &deadline) != 0 && errno == ETIMEDOUT;
  }
  const struct itimerspec once = {.it_value = deadline};
  const int timer = timerfd_create(CLOCK_REALTIME, 0);
  uint64_t ticks = 0;
  return timerfd_settime(timer, TFD_TIMER_ABSTIME, &once, NULL) == 0 &&
         read(timer, &ticks, sizeof ticks) == sizeof ticks;
}

int main(void) {
  const time_t start = time(NULL);
  for (int way = 0; way < 3; way++) {
    const int64_t end = now() + kSecond / 5000;
    if (!wait_until(way, (struct timespec){end / kSecond, end % kSecond}) || now() < end) return 1;
  }
  FILE* file = tmpfile();
  struct stat status;
  struct timeval finish;
  if (file == NULL || fstat(fileno(file), &status) != 0) return 2;
  gettimeofday(&finish, NULL);
  return start <= status.st_mtime && status.st_mtime <= finish.tv_sec ? 0 : 1;
}
