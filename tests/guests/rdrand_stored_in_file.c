// what: an unrecorded rdrand goes to a file through a mapping that is gone before the exit.
// expect: diverged
#include <assert.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

int main(void) {
  int file = open("data", O_RDWR | O_CREAT, 0600);
  assert(ftruncate(file, 100) == 0);
  unsigned long* map = mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  __asm__ volatile("1: rdrand %%rax; jnc 1b; mov %%rax, %0; xor %%eax, %%eax" : "=m"(*map)::"rax");
  return munmap(map, 8192);
}
