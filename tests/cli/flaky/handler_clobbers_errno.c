// what: a timer's handler makes a failing call, and does not restore errno
// cause: signal
// fails-by: exit
// build: cc -O2 -g -pthread
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stddef.h>
#include <sys/time.h>
#include <unistd.h>

static void on_tick(int number) { close(-number); }  // BUG: changes errno

int main(void) {
  const struct itimerval every_20ms = {{0, 20000}, {0, 20000}};
  signal(SIGALRM, on_tick);
  setitimer(ITIMER_REAL, &every_20ms, NULL);
  return open("/no/such/settings", O_RDONLY) < 0 && errno == ENOENT ? 0 : 1;
}
