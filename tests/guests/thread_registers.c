// what: each thread keeps its own x87 stack, rounding modes, vector registers and GS base, when it
//       is preempted and when it sleeps. A new thread starts with its creator's modes.
#define _GNU_SOURCE
#include <asm/prctl.h>
#include <xmmintrin.h>

#include "tasks.h"

enum { THREADS = 3, TURNS = 6, SSE_ROUNDING_SHIFT = 13, X87_ROUNDING_SHIFT = 10 };
static volatile long turn;
static const struct timespec moment = {0, 10000};

static unsigned short x87_control(void) {
  unsigned short word;
  __asm__ volatile("fnstcw %0" : "=m"(word));
  return word;
}

// Spins until its turn and then sleeps, all with values in registers that no compiler keeps there.
static long hold_registers(long mine, long mark) {
  const long in[4] = {mark, mark * 3, mark * 5, mark * 7};
  const long has_avx = __builtin_cpu_supports("avx");
  long out[4] = {0, 0, in[2], in[3]}, from_x87, spins = 0, number = SYS_nanosleep;
  __asm__ volatile(
      "fildq (%[in]); movdqu (%[in]), %%xmm9\n"
      "test %[avx], %[avx]; jz 1f; vmovdqu (%[in]), %%ymm9\n"
      "1: inc %[spins]; cmp %[mine], %[turn]; jne 1b\n"
      "syscall\n"
      "fistpq %[x87]; movdqu %%xmm9, (%[out])\n"
      "test %[avx], %[avx]; jz 2f; vmovdqu %%ymm9, (%[out]); vzeroupper\n"
      "2:"
      : [spins] "+&r"(spins), [x87] "=m"(from_x87), "+&a"(number)
      : [in] "r"(in), [out] "r"(out), [avx] "r"(has_avx), [mine] "r"(mine), [turn] "m"(turn),
        "D"(&moment), "S"(0L)
      : "rcx", "r11", "xmm9", "st", "cc", "memory");
  assert(from_x87 == mark && memcmp(in, out, sizeof in) == 0);
  return spins;
}

static void* take_turns(void* argument) {
  const long name = (long)argument, mark = random_below(1L << 50);
  long spins = 0, through_gs;
  assert(syscall(SYS_arch_prctl, ARCH_SET_GS, &mark) == 0);
  for (long mine = name - 1; mine < TURNS; mine += THREADS) {
    spins += hold_registers(mine, mark + mine);
    __asm__ volatile("mov %%gs:0, %0" : "=r"(through_gs) : : "memory");
    assert(through_gs == mark && (_mm_getcsr() >> SSE_ROUNDING_SHIFT & 3) == name);
    assert((x87_control() >> X87_ROUNDING_SHIFT & 3) == name);
    turn++;
  }
  return (void*)spins;
}

int main(void) {
  const unsigned sse = _mm_getcsr(), x87 = x87_control();
  pthread_t threads[THREADS];
  for (unsigned name = THREADS; name > 0; name--) {
    const unsigned short word = x87 | name << X87_ROUNDING_SHIFT;
    __asm__ volatile("fldcw %0" : : "m"(word));
    _mm_setcsr(sse | name << SSE_ROUNDING_SHIFT);
    threads[name - 1] = start(take_turns, name);
  }
  for (int i = 0; i < THREADS; i++) printf("%ld\n", join(threads[i]));
}
