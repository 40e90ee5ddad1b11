// Code that instrumenting could break. It prints what that has computed.
#include <alloca.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>

#define APART __attribute__((noinline))

__thread unsigned own_count = 5;
static volatile unsigned seed = 12345;
static jmp_buf way_back;

APART static unsigned interpret(const char* program) {
  static const void* const by_digit[] = {&&end, &&add, &&triple};
  unsigned value = seed;
  goto* by_digit[*program++ - '0'];
add:
  value += 7;
  goto* by_digit[*program++ - '0'];
triple:
  value *= 3;
  goto* by_digit[*program++ - '0'];
end:
  return value;
}

// Its locals lie in the red zone.
APART static long call_kernel_inline(int rounds) {
  volatile long kept[4] = {1, 2, 3, 4};
  for (int round = 0; round < rounds; round++) {
    long result = SYS_sched_yield;
    if (round & 1) __asm__ volatile("syscall" : "+a"(result) : : "rcx", "r11", "memory");
    kept[round & 3] += result;
  }
  return kept[0] + kept[1] * kept[2] - kept[3];
}

APART static int jump_out_of_assembly(int value) {
  __asm__ goto("test %0, %0; jz %l[zero]" : : "r"(value) : "cc" : zero);
  return 1;
zero:
  return 2;
}

// The flags of one comparison serve several branches.
APART static int compare_three_ways(const int* values, int count) {
  int sum = 0;
  for (int at = 1; at < count; at++) {
    if (values[at] < values[at - 1]) {
      seed += 1;
    } else if (values[at] == values[at - 1]) {
      own_count += 2;
    } else {
      sum += at;
    }
  }
  return sum;
}

#define EACH_OF_16(DO) \
  DO(0)                \
  DO(1) DO(2) DO(3) DO(4) DO(5) DO(6) DO(7) DO(8) DO(9) DO(10) DO(11) DO(12) DO(13) DO(14) DO(15)
#define DECLARE(n)               \
  unsigned long i##n = seed + n; \
  double d##n = seed * 0.5 + n;
#define STEP(n)                                       \
  if ((i##n += i0 >> 3 ^ round) & 4) seed = i##n + n; \
  d##n = d##n * 0.5 + d0;
#define SUM(n) +(i##n % 1000) + d##n / 1e6

APART static double use_all_registers(int rounds) {
  EACH_OF_16(DECLARE)
  for (int round = 0; round < rounds; round++) {
    EACH_OF_16(STEP)
  }
  return EACH_OF_16(SUM);
}

APART static double add_up(int count, ...) {
  va_list list;
  va_start(list, count);
  double sum = 0;
  while (count-- > 0) sum += va_arg(list, double);
  va_end(list);
  return sum;
}

APART static int choose(int which, int (*otherwise)(int)) {
  switch (which) {
    case 0:
      return jump_out_of_assembly(which) + 1;
    case 1:
      return otherwise(-which);
    case 2:
      return (int)own_count;
    case 3:
      longjmp(way_back, 9);
    case 4:
      return *(volatile char*)alloca(seed % 99 + 1) = 4;
    default:
      return which > 6 ? jump_out_of_assembly(which) : 0;
  }
}

static int chosen_at_start(void) { return 42; }
static int has_seed(void) { return seed != 0; }
__attribute__((used)) static int (*resolve(void))(void) {
  return has_seed() ? chosen_at_start : NULL;
}
int indirect(void) __attribute__((ifunc("resolve")));

static int order(const void* a, const void* b) { return *(const int*)a - *(const int*)b; }
static void on_signal(int number) { own_count += number; }
static void* in_thread(void* result) { return *(int*)result = choose(2, abs), NULL; }

int main(void) {
  int values[] = {3, 3, 9, 1, 1, 4};
  printf("%u %ld\n", interpret("1212210"), call_kernel_inline(9));
  printf("%d\n", compare_three_ways(values, 6));
  printf("%.3f %.1f %d\n", use_all_registers(50), add_up(2, 1.5, 2.0), indirect());
  for (volatile int which = 0; which < 8; which++) {
    if (setjmp(way_back) == 0) printf("%d ", choose(which, abs));
  }
  qsort(values, 6, sizeof *values, order);
  signal(SIGUSR1, on_signal);
  raise(SIGUSR1);
  pthread_t thread;
  pthread_create(&thread, NULL, in_thread, &values[1]);
  pthread_join(thread, NULL);
  printf("%d %d %u %u\n", values[0], values[1], own_count, seed);
}
