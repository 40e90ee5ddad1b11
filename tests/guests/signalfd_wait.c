// what: blocked timer signals are collected by polling signalfd, sigtimedwait and sigpending.
#include <assert.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/signalfd.h>
#include <unistd.h>

int main(void) {
  sigset_t set, pending;
  sigemptyset(&set);
  sigaddset(&set, SIGALRM);
  sigprocmask(SIG_BLOCK, &set, NULL);
  int fd = signalfd(-1, &set, SFD_NONBLOCK);
  for (int round = 0; round < 3; round++) {
    long reads = 0, waits = 0, looks = 0;
    struct signalfd_siginfo record;
    siginfo_t info;
    ualarm(2000, 0);
    for (; read(fd, &record, sizeof record) < 0; reads++) assert(errno == EAGAIN);
    assert(record.ssi_signo == SIGALRM && record.ssi_code == SI_KERNEL);

    ualarm(2000, 0);
    for (; sigtimedwait(&set, &info, &(struct timespec){0, 50000}) < 0; waits++)
      assert(errno == EAGAIN);
    assert(info.si_signo == SIGALRM);

    ualarm(2000, 0);
    while (sigpending(&pending) == 0 && !sigismember(&pending, SIGALRM)) looks++;
    assert(sigwaitinfo(&set, &info) == SIGALRM);
    printf("%ld reads, %ld waits, %ld looks\n", reads, waits, looks);
  }
  sigprocmask(SIG_UNBLOCK, &set, NULL);  // Fatal if a signal was left behind.
}
