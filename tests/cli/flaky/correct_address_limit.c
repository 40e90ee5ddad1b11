// what: limits its address space, and then maps far less than that
// build: cc -O2 -g
#include <stddef.h>
#include <sys/mman.h>
#include <sys/resource.h>

int main(void) {
  const struct rlimit limit = {512 << 20, 512 << 20};
  if (setrlimit(RLIMIT_AS, &limit) != 0) return 2;
  return mmap(NULL, 1 << 20, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED;
}
