// what: SIGPROF is asked for at 1 kHz while the program writes all over a 100 MB heap.
#include <assert.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>

enum { WORDS = (100 << 20) / 8, SAMPLES = 20 };
static volatile long steps, samples[SAMPLES], taken;

static void on_profile(int signal) {
  if (taken < SAMPLES) samples[taken++] = steps;
  if (taken == SAMPLES) setitimer(ITIMER_PROF, &(struct itimerval){0}, NULL);
}

int main(void) {
  unsigned long *heap = calloc(WORDS, 8), state = 1, sum = 0;
  assert(heap);
  for (long i = 0; i < WORDS; i += 512) heap[i] = i;
  signal(SIGPROF, on_profile);
  assert(setitimer(ITIMER_PROF, &(struct itimerval){{0, 1000}, {0, 1000}}, NULL) == 0);
  for (; taken < SAMPLES; steps++) {
    state = state * 6364136223846793005UL + 1;
    heap[(state >> 33) % WORDS] += state;
  }
  for (long i = 0; i < WORDS; i += 512) sum = sum * 31 + heap[i];
  for (int i = 0; i < SAMPLES; i++) printf("%ld ", samples[i]);
  printf("sum %lx\n", sum);
}
