// what: a random sequence of calls that map, move, protect, discard and write memory and files.
//       The argument is the seed.
#define _GNU_SOURCE
#include <assert.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <unistd.h>

enum { PAGE = 4096, PAGES = 64 };
// Far from all else, so that nothing of libc's or drec's is in the way.
static char* const arena = (char*)0x200000000000;

static size_t pages(int most) { return (size_t)(rand() % most) * PAGE; }
static int one_of(int a, int b) { return rand() % 2 ? a : b; }
static int rights(void) { return rand() % 4 ? PROT_READ | PROT_WRITE : one_of(PROT_READ, 0); }

int main(int argc, char** argv) {
  srand(argc > 1 ? atoi(argv[1]) : 1);
  const int files[] = {open("data", O_RDWR | O_CREAT, 0600), memfd_create("data", 0)};
  int ends[2];
  assert(pipe(ends) == 0);
  for (int step = 0; step < 400; step++) {
    char *start = arena + pages(PAGES), *other = arena + pages(PAGES);
    const size_t size = PAGE + pages(8);
    const int file = files[rand() % 2], kind = MAP_FIXED | one_of(MAP_PRIVATE, MAP_SHARED);
    long result = 0;
    switch (rand() % 12) {
      case 0:
        result = (long)mmap(start, size, rights(), kind | MAP_ANONYMOUS, -1, 0);
        break;
      case 1:
        result = (long)mmap(start, size, rights(), kind, file, (off_t)pages(8));
        break;
      case 2:
        result = munmap(start, size / 2);
        break;
      case 3:
        result = mprotect(start, size, rights());
        break;
      case 4:
        result = (long)mremap(start, PAGE + pages(2), size, MREMAP_MAYMOVE | MREMAP_FIXED, other);
        break;
      case 5:
        result = (long)mremap(start, PAGE + pages(3), size, 0);
        break;
      case 6:
        result = madvise(start, size, one_of(MADV_DONTNEED, one_of(MADV_FREE, MADV_REMOVE)));
        break;
      case 7:
        result = ftruncate(file, (off_t)pages(16));
        break;
      case 8:
        result = pwrite(file, start + rand() % PAGE, rand() % (2 * PAGE), rand() % (12 * PAGE));
        // What is stored past a file's end, the kernel may clear at any time.
        assert(ftruncate(file, (lseek(file, 0, SEEK_END) + PAGE - 1) / PAGE * PAGE) == 0);
        break;
      case 9:
        result = pread(file, start + rand() % PAGE, rand() % (2 * PAGE), rand() % (12 * PAGE));
        break;
      default:
        result = getrandom(start + rand() % PAGE, rand() % (3 * PAGE), 0);
    }
    // Read through the kernel, which reports a bad page in place of raising a signal.
    unsigned long seen = 0;
    if (write(ends[1], other + 8 * (rand() % 512), 8) == 8) assert(read(ends[0], &seen, 8) == 8);
    printf("%lx %lx\n", result, seen);
  }
}
