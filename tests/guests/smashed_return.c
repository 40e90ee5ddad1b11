// what: a call, a jump and a return to an address that is not canonical, and to one that is no code.
// exit: 139
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>

static sigjmp_buf recovery;

static void recover(int signal) { siglongjmp(recovery, signal); }

int main(void) {
  const unsigned long targets[] = {0x4141414141414141, 0, (unsigned long)&recovery};
  signal(SIGSEGV, recover);
  for (volatile int index = 0; index < 3; index++) {
    if (sigsetjmp(recovery, 1) == 0) __asm__ volatile("call *%0" : : "r"(targets[index]));
    if (sigsetjmp(recovery, 1) == 0) __asm__ volatile("jmp *%0" : : "m"(targets[index]));
    dprintf(1, "recovered from %lx\n", targets[index]);
  }
  signal(SIGSEGV, SIG_DFL);
  __asm__ volatile("push %0; ret" : : "r"(targets[0]));
}
