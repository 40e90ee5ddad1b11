// what: a profiler's handler reads two words that the program updates in turn
// cause: signal
// fails-by: exit
// build: cc -O2 -g -pthread
#include <signal.h>
#include <stddef.h>
#include <sys/time.h>
#include <unistd.h>

static volatile int entered;
static volatile int left;

static void sample(int number) {
  if (entered != left) _exit(number != 0);  // BUG: it can come between the two stores
}

int main(void) {
  const struct itimerval every_10ms = {{0, 10000}, {0, 10000}};
  signal(SIGPROF, sample);
  setitimer(ITIMER_PROF, &every_10ms, NULL);
  for (int round = 1; round <= 10; round++) {
    entered = round;
    left = round;
  }
  return 0;
}
