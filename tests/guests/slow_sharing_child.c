// what: a child that shares memory computes for a while, and its parent only waits.
#include <sys/mman.h>

#include "tasks.h"

int main(void) {
  volatile long* word = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  dprintf(1, "%p\n", (void*)word);
  const pid_t child = must_fork();
  if (child == 0) {
    unsigned long value = 1;
    for (long step = 0; step < 300000000; step++) __asm__ volatile("imul %0, %0" : "+r"(value));
    _exit((*word = 1) != 1);
  }
  expect_exit(child, 0);
}
