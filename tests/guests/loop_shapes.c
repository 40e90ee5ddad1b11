// what: a timer interrupts loops of every shape that a probe must move, split or step over.
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "timers.h"

#define SPIN(name, body, ...)                                         \
  for (int round = 0; round < 3; round++) {                           \
    unsigned long a = 0, d = 0, c = 0;                                \
    arm();                                                            \
    __asm__ volatile("sub $256, %%rsp\n" body "\nadd $256, %%rsp"     \
                     : "+a"(a), "+d"(d), "+c"(c)                      \
                     : "b"(&fired)__VA_ARGS__                         \
                     : "cc", "memory", "rsi", "rdi", "xmm1", "xmm2"); \
    printf("%s: %lx %lx %lx\n", name, a, d, c);                       \
  }
#define UNTIL_FIRED "cmpl $0, (%%rbx); je 1b\n"

static char left[1 << 20], right[1 << 20];

static void short_instructions(void) {
  SPIN("live carry",
       "1: stc; jmp 2f; 2: adc $0x1000, %%rax; rcl %%rdx; mov (%%rbx), %%ecx; jrcxz 1b");
  SPIN("live flags",
       "1: add $77, %%al; lea 0x100(%%rdx), %%rdx; jno 2f; inc %%rcx; 2:" UNTIL_FIRED);
  SPIN("counted", "1: mov $9, %%cl; 2: inc %%eax; loop 2b;" UNTIL_FIRED);
  SPIN("pushf", "1: inc %%eax; pushf; mov (%%rsp), %%edx; popf;" UNTIL_FIRED);
  SPIN("calls", "lea 3f(%%rip), %%rsi; jmp 1f; 3: inc %%eax; ret; 1: call *%%rsi;" UNTIL_FIRED);
  SPIN("two heads",
       "lea 2f(%%rip), %%rsi; 1: inc %%eax; 2: inc %%edx; test $1023, %%dx; jnz 3f; jmp *%%rsi; "
       "3:" UNTIL_FIRED);
  SPIN("entered in the middle",
       "lea 4f(%%rip), %%rsi; jmp 1f; 4: push $20; pop %%rcx; jmp 3f; 2: inc %%eax; 3: dec %%ecx; "
       "jnz 2b; ret\n"
       "1: call *%%rsi;" UNTIL_FIRED);
  SPIN("idle", "1: pause;" UNTIL_FIRED);
}

static void string_instructions(void) {
  left[sizeof left - 5000] = 1;
  SPIN("compare",
       "1: mov %4, %%rsi; mov %5, %%rdi; mov $1<<20, %%ecx; repe cmpsb; add %%rcx, "
       "%%rdx;" UNTIL_FIRED,
       , "r"(left), "r"(right));
  SPIN("scan",
       "1: mov %4, %%rdi; mov $1, %%al; or $-1, %%rcx; repne scasb; add %%rcx, %%rdx;" UNTIL_FIRED,
       , "r"(left));
  SPIN("fill backwards",
       "1: mov %4, %%rdi; mov $1<<17, %%ecx; inc %%rax; std; rep stosq; cld;" UNTIL_FIRED, ,
       "r"(right + sizeof right - 8));
}

static void upper_halves(void) {
  if (__builtin_cpu_supports("avx2")) {
    SPIN("ymm",
         "vpcmpeqd %%ymm1, %%ymm1, %%ymm1; vperm2i128 $8, %%ymm1, %%ymm1, %%ymm1; vpxor %%xmm2, "
         "%%xmm2, %%xmm2\n"
         "1: vpsubq %%ymm1, %%ymm2, %%ymm2;" UNTIL_FIRED
         "vextracti128 $1, %%ymm2, %%xmm2; vmovq %%xmm2, %%rax; vzeroupper");
  }
  if (__builtin_cpu_supports("avx512bw")) {
    SPIN("zmm",
         "vpternlogd $255, %%zmm1, %%zmm1, %%zmm1; vpxor %%xmm2, %%xmm2, %%xmm2; valignq $1, "
         "%%zmm2, %%zmm1, %%zmm1\n"
         "1: vpsubq %%zmm1, %%zmm2, %%zmm2;" UNTIL_FIRED
         "valignq $7, %%zmm2, %%zmm2, %%zmm2; vmovq %%xmm2, %%rax; vzeroupper");
    SPIN("high zmm",
         "vpternlogd $255, %%zmm1, %%zmm1, %%zmm1; vpxorq %%zmm20, %%zmm20, %%zmm20\n"
         "1: vpsubq %%zmm1, %%zmm20, %%zmm20;" UNTIL_FIRED "vmovq %%xmm20, %%rax; vzeroupper");
    SPIN("mask",
         "kxnorq %%k1, %%k1, %%k1; kxorq %%k2, %%k2, %%k2; 1: kaddq %%k1, %%k2, %%k2;" UNTIL_FIRED
         "kmovq %%k2, %%rax");
  }
}

// No register leads to the counter, and no store names it.
static void hidden_counter(int sharing) {
  char* pages = mmap(NULL, 1 << 20, PROT_READ | PROT_WRITE, sharing | MAP_ANONYMOUS, -1, 0);
  for (int round = 0; round < 2; round++) {
    unsigned long* counter = (unsigned long*)(pages + 65536 * (round + 1));
    unsigned long secret = ~(unsigned long)counter;
    arm();
    __asm__ volatile(
        "1: mov $40, %%ecx; 2: lea 0x100(%%rax), %%rax; loop 2b; xor %%eax, %%eax\n"
        "not %0; incq (%0); not %0; cmpl $0, %1; je 1b"
        : "+r"(secret)
        : "m"(fired)
        : "cc", "memory", "rax", "rcx");
    printf("hidden: %lu\n", *(unsigned long*)~secret);
  }
}

int main(void) {
  short_instructions();
  string_instructions();
  upper_halves();
  hidden_counter(MAP_PRIVATE);
  hidden_counter(MAP_SHARED);
}
