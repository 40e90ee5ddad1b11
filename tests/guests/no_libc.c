// what: a program with no libc that needs nothing beyond SSE2, so its log replays on any CPU.
//       tests/replay/version_1.bin is one such log.
// build: cc -O2 -static -nostdlib -fno-stack-protector -Wl,--build-id=none
// exit: 132
#include <asm/signal.h>
#include <asm/unistd.h>

static char text[] = "................................\n";
static unsigned long sum;

static long call(long number, long a, long b, long c, long d) {
  register long r10 __asm__("r10") = d;
  __asm__ volatile("syscall"
                   : "+a"(number)
                   : "D"(a), "S"(b), "d"(c), "r"(r10)
                   : "rcx", "r11", "memory");
  return number;
}

__attribute__((noinline)) static void draw(char* digit) {
  call(__NR_getrandom, (long)digit, 1, 0, 0);
  *digit = (char)('a' + (*digit & 15));
}

static void on_trap(int signal) { sum += signal; }

void restore(void);
__asm__("restore: mov $15, %eax; syscall");

__attribute__((force_align_arg_pointer)) void _start(void) {
  const struct sigaction action = {on_trap, SA_RESTORER, restore, 0};
  call(__NR_rt_sigaction, SIGTRAP, (long)&action, 0, 8);
  for (int i = 0; i < 32; i++) draw(text + i);
  sum = __builtin_ia32_rdtsc();
  __asm__ volatile("int3" ::: "memory");
  call(__NR_write, 1, (long)text, sizeof text - 1, 0);
  __builtin_trap();
}
