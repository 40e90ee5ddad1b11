// what: without libc: a handler mends one bad store, on a stack of its own; a second one kills.
// build: cc -O2 -static -nostdlib -fno-stack-protector -Wl,--build-id=none
// exit: 139
#include <linux/mman.h>

#include "bare.h"

static char handler_stack[1 << 16];
static long page;

static void mend(int signal) {
  show("signal", signal);
  call(__NR_mprotect, page, 4096, PROT_READ | PROT_WRITE, 0);
}

__attribute__((noipa)) static void store_to(long address) { *(volatile long*)address = address; }

int run(int word_count) {
  const stack_t stack = {handler_stack, 0, sizeof handler_stack};
  call(__NR_sigaltstack, (long)&stack, 0, 0, 0);
  handle(SIGSEGV, mend, SA_ONSTACK | SA_RESETHAND);
  page = call(__NR_mmap, 0, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS);
  store_to(page);
  show("stored", *(long*)page);
  store_to(8);
  return 0;
}
