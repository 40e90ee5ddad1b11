// what: blocked signals, ignored ones too, are taken by signalfd and sigtimedwait while they wait.
#define _GNU_SOURCE
#include <poll.h>
#include <stdio.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "timers.h"

int main(void) {
  const int numbers[] = {SIGTERM, SIGCHLD, SIGCONT, SIGRTMIN, SIGSEGV, SIGSYS};
  sigset_t set;
  sigemptyset(&set);
  for (int i = 0; i < 6; i++) sigaddset(&set, numbers[i]);
  assert(sigprocmask(SIG_BLOCK, &set, NULL) == 0);
  const int descriptor = signalfd(-1, &set, 0);

  for (int i = 0; i < 18; i++) {
    if (i == 12) send_every(SIGWINCH, MILLISECOND / 3);
    const int number = numbers[i % 6];
    timer_t timer = send_after(number, MILLISECOND, 0);
    siginfo_t info;
    assert(sigtimedwait(&set, &info, i % 2 ? NULL : &(struct timespec){20, 0}) == number);
    assert(info.si_code == SI_TIMER);
    cancel(timer);

    timer = send_after(number, MILLISECOND, 0);
    struct signalfd_siginfo taken[2];
    if (i % 2) assert(poll(&(struct pollfd){descriptor, POLLIN, 0}, 1, -1) == 1);
    assert(read(descriptor, taken, sizeof taken) == sizeof taken[0]);
    assert((int)taken[0].ssi_signo == number && taken[0].ssi_code == SI_TIMER);
    cancel(timer);
  }
  printf("%ld\n", now());
}
