// Says whether x cubed is above a million times y. The cube overflows unless WIDE is defined.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char** argv) {
  if (argc != 3) {
    fprintf(stderr, "usage: %s X Y\n", argv[0]);
    return 2;
  }
  const int64_t x = strtoll(argv[1], NULL, 10);
  const int64_t y = strtoll(argv[2], NULL, 10);
#ifdef WIDE
  const int64_t cube = x * x * x;
#else
  const int32_t cube = (int32_t)(x * x * x);
#endif
  puts(cube > y * 1000000 ? "above" : "not above");
  return 0;
}
