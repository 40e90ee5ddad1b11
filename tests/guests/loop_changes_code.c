// what: a timer interrupts code that the guest makes, rewrites, copies or reads with no event between.
#define _GNU_SOURCE
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "timers.h"

typedef unsigned long (*Sum)(unsigned long count);

// xor %eax,%eax; 1: add $step,%rax; imul $3,%rax,%rax; dec %rdi; jnz 1b; ret
static const unsigned char kSum[] = {0x31, 0xc0, 0x48, 0x05, 0,    0,    0,    0,    0x48,
                                     0x6b, 0xc0, 3,    0x48, 0xff, 0xcf, 0x75, 0xf1, 0xc3};

static unsigned char* map_code(int protection, int flags, int file) {
  void* pages = mmap(NULL, 65536, protection, flags, file, 0);
  assert(pages != MAP_FAILED);
  return pages;
}

static void generate(unsigned char* place, unsigned step) {
  memcpy(place, kSum, sizeof kSum);
  memcpy(place + 4, &step, sizeof step);
}

// Each version is called `calls` times. There are `versions` of them, which then repeat.
static void rewrite(const char* name, unsigned char* written, unsigned char* run, int calls,
                    unsigned versions, unsigned long* total) {
  arm();
  for (unsigned version = 0; !fired; version++) {
    generate(written, version % versions);
    for (int i = 0; i < calls; i++) *total += ((Sum)run)(2000);
  }
  printf("%s: %lx\n", name, *total);
}

static void move_around(unsigned char* code) {
  unsigned long total = 0;
  generate(code, 7);
  arm();
  for (int slot = 0; !fired; slot = (slot + 1) % 4) {
    for (int i = 0; i < 40; i++) total += ((Sum)(code + 64 * slot))(1000);
    memcpy(code + 64 * ((slot + 1) % 4), code + 64 * slot, sizeof kSum);
  }
  printf("moved: %lx\n", total);
}

static void rewrite_at_each_pass(unsigned char* code) {
  // xor %eax,%eax; 1: add $step,%rax; incl step(%rip); cmpl $0,(%rdi); je 1b; ret
  static const unsigned char kLoop[] = {0x31, 0xc0, 0x48, 0x05, 0,    0,    0, 0,    0xff, 0x05,
                                        0xf6, 0xff, 0xff, 0xff, 0x83, 0x3f, 0, 0x74, 0xef, 0xc3};
  memcpy(code, kLoop, sizeof kLoop);
  arm();
  printf("each pass: %lx\n", ((Sum)code)((unsigned long)&fired));
}

static void checksum_itself(void) {
  unsigned long sum = 0;
  arm();
  __asm__ volatile(
      "1: lea 1b(%%rip), %%rsi; 2: imul $0x10001, %0, %0; add (%%rsi), %0; add 8(%%rsi), %0\n"
      "add 16(%%rsi), %0; add 24(%%rsi), %0; cmpl $0, %1; je 1b"
      : "+r"(sum)
      : "m"(fired)
      : "cc", "rsi");
  printf("checksum: %lx\n", sum);
}

int main(void) {
  // A replay that starts again must not print these lines twice.
  setvbuf(stdout, NULL, _IOLBF, 0);
  const int all = PROT_READ | PROT_WRITE | PROT_EXEC;
  unsigned char* code = map_code(all, MAP_PRIVATE | MAP_ANONYMOUS, -1);
  const int file = memfd_create("code", 0);
  assert(ftruncate(file, 65536) == 0);
  unsigned char* written = map_code(PROT_READ | PROT_WRITE, MAP_SHARED, file);
  unsigned char* run = map_code(PROT_READ | PROT_EXEC, MAP_SHARED, file);
  unsigned long* shared = (unsigned long*)(written + 8192);
  unsigned long total = 0;

  rewrite("new each time", code, code, 1, -1U, &total);
  rewrite("hot", code, code, 30, -1U, &total);
  rewrite("hot and back again", code, code, 20, 2, shared);
  rewrite("through another view", written, run, 20, 2, shared);
  move_around(code);
  rewrite_at_each_pass(code);
  checksum_itself();
}
