// Prints the path hash for each way through two recursions, which branch after their inner call.
#include <drec/own_hash.h>
#include <inttypes.h>
#include <stdio.h>

static volatile int one, other;

__attribute__((noinline)) static void branch_after(unsigned bits, int depth) {
  if (depth == 0) return;
  branch_after(bits >> 1, depth - 1);
  if (bits & 1) {
    one++;
  } else {
    other = 1;
    other = 2;
  }
}

__attribute__((noinline)) static void call_after(unsigned bits, int depth) {
  if (depth == 0) return;
  call_after(bits >> 1, depth - 1);
  if (bits & 1) fflush(stderr);
  one++;
}

int main(void) {
  enum { kDepth = 10 };
  for (unsigned bits = 0; bits < 2 << kDepth; bits++) {
    drec_reset_hashes();
    (bits >> kDepth ? branch_after : call_after)(bits, kDepth);
    printf("%" PRIx64 "\n", drec_path_hash());
  }
}
