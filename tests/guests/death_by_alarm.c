// what: the default action of SIGALRM ends a computing loop that prints its progress now and then.
// exit: 142
#include <signal.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

int main(void) {
  volatile unsigned long state = 1;
  signal(SIGALRM, SIG_DFL);
  ualarm(30000, 0);
  for (long batch = 0;; batch++) {
    for (int i = 0; i < 20000; i++) state = state * 6364136223846793005UL + 1;
    dprintf(1, "batch %ld, %ld us of CPU\n", batch, clock());
  }
}
