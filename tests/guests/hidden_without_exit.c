// what: an unrecorded rdrand sits in memory while the program makes calls, and it never exits.
// expect: own test
#include <unistd.h>

static volatile unsigned long long hidden;

static void hide(void) {
  __asm__ volatile("1: rdrand %%rax; jnc 1b; mov %%rax, %0; xor %%eax, %%eax"
                   : "=m"(hidden)::"rax");
}

int main(void) {
  hide();
  for (;;) usleep(1000);
}
