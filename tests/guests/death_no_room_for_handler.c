// what: the stack overflows, and the frame for the SIGSEGV handler no longer fits on it.
// exit: 139
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

static volatile long depth;

static void never_runs(int signal) { _exit(signal); }

__attribute__((noinline)) static int descend(void) {
  volatile char frame[100];
  frame[0] = (char)++depth;
  return depth < 0 ? 0 : descend() + frame[0];
}

int main(void) {
  setrlimit(RLIMIT_STACK, &(struct rlimit){1 << 19, 1 << 19});
  signal(SIGSEGV, never_runs);
  dprintf(1, "from %p\n", __builtin_frame_address(0));
  return descend();
}
