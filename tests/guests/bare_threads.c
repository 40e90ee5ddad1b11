// what: without libc: threads spin until it is their turn, race on a counter, and are joined.
// build: cc -O2 -static -nostdlib -fno-stack-protector -Wl,--build-id=none
#include <linux/futex.h>
#include <linux/sched.h>

#include "bare.h"

enum { kThreads = 2, kRounds = 2 };

static volatile int turn;
static volatile unsigned long spins;
static volatile int is_running[kThreads];
static _Alignas(16) char stacks[kThreads][4096];

static void take_turns(long own) {
  for (int round = 0; round < kRounds; round++) {
    while (turn % kThreads != own) spins++;
    show(own == 0 ? "first" : "second", spins);
    turn++;
  }
  call(__NR_exit, 0, 0, 0, 0);
}

static void start_thread(long own) {
  is_running[own] = 1;
  long result = __NR_clone;
  register volatile int* word __asm__("r10") = &is_running[own];
  __asm__ volatile(
      "syscall; test %%eax, %%eax; jnz 1f; mov %%rbx, %%rdi; call *%%rdx; 1:"
      : "+a"(result)
      : "D"(CLONE_VM | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD | CLONE_CHILD_CLEARTID),
        "S"(stacks + own + 1), "d"(take_turns), "b"(own), "r"(word)
      : "rcx", "r11", "memory", "cc");
}

int run(int word_count) {
  for (long own = 0; own < kThreads; own++) start_thread(own);
  for (long own = 0; own < kThreads; own++) {
    while (is_running[own]) call(__NR_futex, (long)&is_running[own], FUTEX_WAIT, 1, 0);
  }
  show("joined", spins);
  return 0;
}
