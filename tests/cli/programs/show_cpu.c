// Prints what a program can learn of the CPU, as JSON. Its calls are bound lazily.
#include <cpuid.h>
#include <math.h>
#include <stdio.h>
#include <sys/auxv.h>

static void show_leaf(unsigned leaf, unsigned subleaf) {
  unsigned a, b, c, d;
  __cpuid_count(leaf, subleaf, a, b, c, d);
  printf("\"%x.%u\": [%u, %u, %u, %u],\n", leaf, subleaf, a, b, c, d);
}

int main(int count, char** words) {
  printf("{");
  for (unsigned subleaf = 0; subleaf < 8; subleaf++) {
    show_leaf(7, subleaf);
    show_leaf(0xd, subleaf);
  }
  const unsigned leaves[] = {0, 1, 0x14, 0x19, 0x24, 0x80000001, 0x80000008, 0x80000021};
  for (size_t i = 0; i < sizeof leaves / sizeof *leaves; i++) show_leaf(leaves[i], 0);

  unsigned a, b, c, d, state = 0;
  __cpuid(1, a, b, c, d);
  if (c & bit_OSXSAVE) __asm__ volatile("xgetbv" : "=a"(state), "=d"(d) : "c"(0));
  // The argument, in a vector register, has to survive the binding of `cbrt`.
  printf("\"xcr0\": %u, \"hwcap2\": %lu, \"root\": %.0f}\n", state, getauxval(AT_HWCAP2),
         cbrt(27.0 * (words[count] == NULL)));
}
