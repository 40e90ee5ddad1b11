// what: generated code asks cpuid which core it runs on.
#include <assert.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int main(void) {
  // push %rbx; mov $1,%eax; cpuid; mov %ebx,%eax; pop %rbx; ret
  static const unsigned char code[] = {0x53, 0xb8, 1, 0, 0, 0, 0x0f, 0xa2, 0x89, 0xd8, 0x5b, 0xc3};
  void* page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memcpy(page, code, sizeof code);
  assert(mprotect(page, 4096, PROT_READ | PROT_EXEC) == 0);
  unsigned (*identify)(void) = page;
  for (int i = 0; i < 4; i++) {
    printf("core %u\n", identify() >> 24);
    usleep(40000);
  }
}
