// what: a program with no libc that needs nothing beyond SSE2, so its log replays on any CPU.
// build: cc -O2 -static -nostdlib -fno-stack-protector -Wl,--build-id=none
// exit: 132
#include <linux/sched.h>

#include "bare.h"

static char text[] = "................................\n";
static unsigned long sum;
static volatile int thread_runs = 1;

__attribute__((noinline)) static void draw(char* digit) {
  call(__NR_getrandom, (long)digit, 1, 0, 0);
  *digit = (char)('a' + (*digit & 15));
}

static void on_trap(int signal) { sum += signal; }

// The thread only exits, so it needs no stack. Its maker must be preempted for that.
static void spin_until_thread_ends(void) {
  long result = __NR_clone;
  register volatile int* word __asm__("r10") = &thread_runs;
  __asm__ volatile("syscall; test %%eax, %%eax; jnz 1f; mov %[exit], %%eax; syscall; 1:"
                   : "+a"(result)
                   : "D"(CLONE_VM | CLONE_SIGHAND | CLONE_THREAD | CLONE_CHILD_CLEARTID), "S"(0),
                     "r"(word), [exit] "i"(__NR_exit)
                   : "rcx", "r11", "memory", "cc");
  while (thread_runs) sum++;
}

static void run_again_in_child(void) {
  const char* words[] = {"no_libc", "again", 0};
  if (call(__NR_fork, 0, 0, 0, 0) == 0)
    call(__NR_execve, (long)"/proc/self/exe", (long)words, 0, 0);
  call(__NR_wait4, -1, 0, 0, 0);
}

int run(int word_count) {
  if (word_count > 1) return (int)call(__NR_write, 1, (long)"child\n", 6, 0);
  run_again_in_child();
  spin_until_thread_ends();
  handle(SIGTRAP, on_trap, 0);
  for (int i = 0; i < 32; i++) draw(text + i);
  sum = __builtin_ia32_rdtsc();
  __asm__ volatile("int3" ::: "memory");
  call(__NR_write, 1, (long)text, sizeof text - 1, 0);
  __builtin_trap();
}
