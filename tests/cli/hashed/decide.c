// Computes for a while, and then branches on one bit from the source that its argument names. A
// comment marks each line that the tests expect.
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static volatile unsigned sink;
static volatile int* volatile nowhere;
static long rounds;

static int draw(const char* source) {
  unsigned char bytes[8] = {0};
  struct timespec now;
  if (strcmp(source, "random") == 0) return getrandom(bytes, 1, 0) & *bytes;
  if (strcmp(source, "address") == 0) return __builtin_parityl((uintptr_t)bytes);
  if (strcmp(source, "clock") == 0) {
    clock_gettime(CLOCK_MONOTONIC, &now);
    return __builtin_parityl(now.tv_nsec);
  }
  if (strcmp(source, "size") == 0) return read(STDIN_FILENO, bytes, sizeof bytes) == sizeof bytes;
  return (int)read(STDIN_FILENO, bytes, 1) & *bytes;
}

__attribute__((noinline)) static void* compute(void* unused) {
  unsigned value = 1;
  for (long round = 0; round < rounds; round++) {
    value = value * 1103515245 + 12345;
    if (value >> 28 == 0) sink = value;
  }
  return unused;
}

__attribute__((noinline)) static void* decide(void* source) {
  const int bit = draw(source);
  compute(NULL);
  if (bit) {    // branch
    sink += 1;  // one
  } else {
    __asm__ volatile("nop");  // zero
  }
  compute(NULL);
  return NULL;
}

int main(int count, char** words) {
  const char* place = count > 2 ? words[2] : "";
  rounds = count > 3 ? atol(words[3]) : 100;
  if (strcmp(place, "thread") == 0) {
    pthread_t thread;
    pthread_create(&thread, NULL, decide, words[1]);
    compute(NULL);
    compute(NULL);
    pthread_join(thread, NULL);
  } else if (strcmp(place, "crash") == 0) {
    int* const choices[] = {&count, NULL};
    nowhere = choices[draw(words[1])];
    *nowhere = 1;  // crash
    compute(NULL);
  } else if (strcmp(place, "child") == 0 && fork() != 0) {
    wait(NULL);
  } else {
    decide(words[1]);
  }
  puts("done");
}
