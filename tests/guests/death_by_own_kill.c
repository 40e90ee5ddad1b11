// what: SIGKILL, which no tracer sees coming, in the middle of hot calls.
// exit: 137
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

int main(void) {
  for (int i = 0; i < 100; i++) dprintf(1, "%d in %d\n", i, getpid());
  kill(getpid(), SIGKILL);
}
