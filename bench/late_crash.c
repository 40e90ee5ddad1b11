// Computes with no system call, spoils a pointer early on, and crashes on it at the end.
// Usage: late_crash heap|calls|counter ROUNDS
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { kHeapWords = (10 << 20) / sizeof(uint64_t), kStepsPerRound = 1000 };

static uint64_t* heap;
static uint64_t state = 1;
static volatile uint64_t counter;
static uint64_t total;
uint64_t* volatile result = &total;

static void stir_heap(void) {
  for (int step = 0; step < kStepsPerRound; step++) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    heap[(state >> 33) % kHeapWords] += state;
  }
}

// NOLINTNEXTLINE(misc-no-recursion): returns are what a debugged replay is slowest at.
__attribute__((noinline)) static uint64_t fibonacci(uint64_t n) {
  return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

static void make_calls(void) { state += fibonacci(13 + state % 2); }

// The registers are the same at each pass.
static void count(void) {
  do {
    counter = counter + 1;
  } while (counter % kStepsPerRound != 0);
}

__attribute__((noinline)) static void spoil(void) { result = NULL; }

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  void (*const work)(void) = strcmp(argv[1], "heap") == 0    ? stir_heap
                             : strcmp(argv[1], "calls") == 0 ? make_calls
                                                             : count;
  const long rounds = strtol(argv[2], NULL, 10);
  heap = malloc(kHeapWords * sizeof *heap);
  if (heap == NULL) return 2;
  memset(heap, 1, kHeapWords * sizeof *heap);
  for (long round = 0; round < rounds; round++) {
    work();
    if (round == rounds / 20) spoil();
  }
  *result = state;
  return 0;
}
