// what: the ends of a buffer are compared by their low 32 bits
// cause: address-layout
// fails-by: exit
// build: cc -O2 -g
#include <stdint.h>
#include <stdlib.h>

int main(void) {
  enum { kSize = 2 << 20 };
  char* buffer = malloc(kSize);
  const uint32_t start = (uint32_t)(uintptr_t)buffer;  // BUG: the high bits are lost
  free(buffer);
  return start + kSize > start ? 0 : 1;
}
