// what: a handler that resets itself runs once, and the second signal kills.
// exit: 138
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static void once(int signal) { dprintf(1, "signal %d in %d\n", signal, getpid()); }

int main(void) {
  sigaction(SIGUSR1, &(struct sigaction){.sa_handler = once, .sa_flags = SA_RESETHAND}, NULL);
  raise(SIGUSR1);
  raise(SIGUSR1);
}
