// what: the program raises its stack limit, and calls read and write far below the stack's end.
#include <assert.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <unistd.h>

__attribute__((noinline)) static void use(size_t size, int reads) {
  char block[size];
  if (reads) assert(getrandom(block, 16, 0) == 16);
  assert(write(1, block, 16) == 16);
}

int main(void) {
  struct rlimit limit;
  assert(getrlimit(RLIMIT_STACK, &limit) == 0);
  if (limit.rlim_max < 64 << 20) return 0;
  limit.rlim_cur = 64 << 20;
  assert(setrlimit(RLIMIT_STACK, &limit) == 0);
  for (size_t mebibytes = 4; mebibytes < 60; mebibytes += 4) use(mebibytes << 20, mebibytes % 8);
}
