// Takes branches by numbers that no log holds, and leaves no trace of that in registers, memory or
// output.
#include <unistd.h>

__attribute__((noinline)) static void toss_coins(void) {
  for (int toss = 0; toss < 64; toss++) {
    __asm__ goto("rdrand %%eax; test $1, %%eax; mov $0, %%eax; jz %l[tails]"
                 :
                 :
                 : "rax", "cc"
                 : tails);
    __asm__ volatile("nop");
  tails:
    __asm__ volatile("xor %%eax, %%eax" : : : "rax", "cc");
  }
}

int main(void) {
  toss_coins();
  return write(STDOUT_FILENO, "done\n", 5) != 5;
}
