// what: without libc: a timer interrupts loops in registers, in memory and in vector registers.
// build: cc -O2 -static -nostdlib -fno-stack-protector -Wl,--build-id=none
#include "bare.h"

static volatile int ticks;
static volatile unsigned long in_memory;

static void on_alarm(int signal) { ticks += signal == SIGALRM; }

static void ask_cpu(void) {
  unsigned a = 1, b, c = 0, d;
  __asm__ volatile("cpuid" : "+a"(a), "=b"(b), "+c"(c), "=d"(d));
  show("features", c);
  if (c >> 27 & 1) {
    __asm__ volatile("xgetbv" : "=a"(a), "=d"(d) : "c"(0));
    show("state", a);
  }
  show("cycles", __builtin_ia32_rdtsc());
}

int run(int word_count) {
  ask_cpu();
  handle(SIGALRM, on_alarm, 0);
  const long every_2_ms[] = {0, 2000, 0, 2000};
  call(__NR_setitimer, 0, (long)every_2_ms, 0, 0);

  unsigned long in_register = 1;
  while (ticks < 2) in_register = in_register * 5 + 1;
  while (ticks < 4) __asm__ volatile("incq %0" : "+m"(in_memory) : : "cc");
  double in_vector = 0;
  while (ticks < 6) in_vector += 1;

  show("register", in_register);
  show("memory", in_memory);
  show("vector", (long)in_vector);
  return 0;
}
