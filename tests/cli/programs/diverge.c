// Prints a number that no recording can hold: rdrand, in code that exists only at run time.
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

int main(void) {
  // again: rdrand %rax; jnc again; ret
  static const unsigned char kDraw[] = {0x48, 0x0f, 0xc7, 0xf0, 0x73, 0xfa, 0xc3};
  void* code = mmap(NULL, sizeof kDraw, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (code == MAP_FAILED) return 1;
  memcpy(code, kDraw, sizeof kDraw);
  if (mprotect(code, sizeof kDraw, PROT_READ | PROT_EXEC) != 0) return 1;
  setvbuf(stdout, NULL, _IOLBF, 0);
  // Always sixteen digits, so that the first difference is in the bytes written, on every replay.
  printf("%lx\n", ((unsigned long (*)(void))code)() | 1UL << 63);
  return 0;
}
