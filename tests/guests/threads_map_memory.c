// what: threads map, grow, protect and unmap memory and files at once, so each takes addresses that
//       another has just given up.
#define _GNU_SOURCE
#include <fcntl.h>

#include "tasks.h"

enum { THREADS = 4, ROUNDS = 20 };
static int program;

static void* churn(void* name) {
  unsigned long places = 0;
  for (int round = 0; round < ROUNDS; round++) {
    const long size = (1 + random_below(8)) * PAGE;
    char* block = mmap(NULL, size, READ_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char* file = mmap(NULL, PAGE, READ_WRITE, MAP_PRIVATE, program, 0);
    assert(block != MAP_FAILED && block[0] == 0 && file != MAP_FAILED && file[1] == 'E');
    file[1] = block[0] = (char)(long)name;
    if (round % 4 == 0) usleep(20);
    block = mremap(block, size, 3 * size, MREMAP_MAYMOVE);
    assert(block != MAP_FAILED && mprotect(block, size, PROT_READ) == 0);
    assert(block[0] == (long)name && block[size] == 0 && file[1] == (long)name);
    places = places * 31 + (unsigned long)block;
    assert(munmap(block, 3 * size) == 0 && munmap(file, PAGE) == 0);
  }
  return (void*)places;
}

int main(int argc, char** argv) {
  program = open(argv[0], O_RDONLY);
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++) threads[i] = start(churn, i + 1);
  for (int i = 0; i < THREADS; i++) printf("%lx\n", join(threads[i]));
}
