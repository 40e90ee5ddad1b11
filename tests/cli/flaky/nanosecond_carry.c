// what: a deadline's nanoseconds are not carried into its seconds
// cause: clock
// fails-by: exit
// build: cc -O2 -g -pthread
#include <errno.h>
#include <semaphore.h>
#include <time.h>

int main(void) {
  sem_t never;
  sem_init(&never, 0, 0);
  struct timespec deadline;
  clock_gettime(CLOCK_REALTIME, &deadline);
  deadline.tv_nsec += 1000;  // BUG: the sum may pass a second
  return sem_timedwait(&never, &deadline) != 0 && errno == ETIMEDOUT ? 0 : 1;
}
