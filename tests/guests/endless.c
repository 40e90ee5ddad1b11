// what: runs until it is ended. The argument says how: spin, calls, sleep, prints, floods,
//       waits, stops or handled.
// expect: own test
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

static volatile unsigned long sum;

static void count(int signal) { sum += signal; }

int main(int argc, char** argv) {
  const char* how = argv[argc - 1];
  if (strstr(how, "handled")) signal(SIGUSR1, count);
  for (int i = 0; i < 20; i++) dprintf(1, "line %d of %d\n", i, getpid());
  if (strstr(how, "stops")) raise(SIGSTOP);
  if (strstr(how, "waits")) {
    epoll_wait(epoll_create1(0), &(struct epoll_event){0}, 1, -1);
    dprintf(1, "woken\n");
  }
  static char flood[300000];
  for (unsigned long round = 0;; round++) {
    if (strstr(how, "prints")) dprintf(1, "%lx\n", sum + round);
    if (strstr(how, "floods"))
      write(1, memset(flood, 'a' + (int)(round % 26), sizeof flood), sizeof flood);
    struct timespec now = {.tv_nsec = 20000};
    unsigned long value = 0;
    if (strstr(how, "sleep")) nanosleep(&now, &now);
    if (strstr(how, "calls")) clock_gettime(CLOCK_MONOTONIC, &now), getrandom(&value, 8, 0);
    sum = sum * 31 + now.tv_nsec + value;
  }
}
