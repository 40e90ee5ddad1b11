// what: rdtsc and cpuid with prefixes that change nothing, and a personality that would change
// maps.
#include <assert.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/personality.h>

int main(void) {
  unsigned a, b, c = 0, d;
  __asm__ volatile(".byte 0x48; rdtsc" : "=a"(a), "=d"(d));
  printf("%x %x\n", a, d);
  __asm__ volatile(".byte 0x66, 0x2e; cpuid" : "=a"(a), "=b"(b), "+c"(c), "=d"(d) : "a"(1));
  printf("%x %x\n", a, b);

  assert(personality(0xffffffff) >= 0);
  if (personality(READ_IMPLIES_EXEC) == -1) return 0;
  unsigned char* code =
      mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  *code = 0xc3;
  ((void (*)(void))code)();
}
