// what: signals come faster than drec can record them, and the guest still gets its work done.
#include <stdio.h>
#include <unistd.h>

#include "timers.h"

static void work_under(const char* name, void (*handler)(int), int flags) {
  sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, NULL);
  fired = 0;
  const timer_t timer = send_every(SIGUSR1, MILLISECOND / 50);
  volatile unsigned long state = 1;
  for (long i = 0; i < 3000000; i++) state = state * 6364136223846793005UL + 1;
  for (int i = 0; i < 1000; i++) state += getppid();
  for (int i = 0; i < 50; i++) state += getpgrp();
  cancel(timer);
  const int last = fired;

  sigset_t blocked;
  sigprocmask(SIG_BLOCK, NULL, &blocked);
  assert(!sigismember(&blocked, SIGUSR1));
  assert(fired == last);
  printf("%s: %d signals, %lx\n", name, fired, state);
}

int main(void) {
  work_under("handled", fire, 0);
  work_under("nested", fire, SA_NODEFER);
  work_under("ignored", SIG_IGN, 0);
}
