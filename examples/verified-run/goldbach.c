// Job N: is each of the N-th 5,000 even numbers the sum of two primes? The answer is always yes, so
// the result does not show whether anyone has looked.
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>

// A worker that wants to save time builds with a larger one.
#ifndef STRIDE
#define STRIDE 1
#endif

enum { kNumbersInJob = 5000 };

static int is_prime(long number) {
  for (long divisor = 2; divisor * divisor <= number; divisor++) {
    if (number % divisor == 0) return 0;
  }
  return 1;
}

static int is_sum_of_primes(long number) {
  for (long part = 2; part <= number / 2; part++) {
    if (is_prime(part) && is_prime(number - part)) return 1;
  }
  return 0;
}

int main(int count, char** words) {
  // Real jobs hold such noise. Without --steady, no two runs would have one hash.
  unsigned start = 0;
  if (count != 2 || getrandom(&start, sizeof start, 0) < 0) return 2;

  const long first = 4 + 2L * kNumbersInJob * atol(words[1]);
  int exceptions = 0;
  for (long step = 0; step < kNumbersInJob; step += STRIDE) {
    exceptions += !is_sum_of_primes(first + 2 * ((start + step) % kNumbersInJob));
  }
  printf("%d exceptions\n", exceptions);
}
