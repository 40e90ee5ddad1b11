// what: a process write()s to a file that it never maps, before and after another has mapped it and
//       spins on its contents.
#define _GNU_SOURCE
#include <fcntl.h>

#include "tasks.h"

enum { EARLY = 20, LAST = 40 };

static void write_values(int written, int mapped) {
  const int file = open("values", O_WRONLY | O_CREAT | O_TRUNC, 0600);
  for (long value = 1; value <= LAST; value++) {
    const long pair[2] = {value, random_below(1000)};
    if (value % 2) {
      assert(pwrite(file, pair, sizeof pair, 0) == sizeof pair);
    } else {
      assert(lseek(file, 0, SEEK_SET) == 0 && write(file, pair, sizeof pair) == sizeof pair);
    }
    if (value == EARLY) send_byte(written), await_byte(mapped);
    if (value > EARLY && value % 5 == 0) usleep(200);
  }
  _exit(0);
}

int main(void) {
  int written[2], mapped[2];
  assert(pipe(written) == 0 && pipe(mapped) == 0);
  // A private mapping also shows the file's changes, in pages that it has not written to.
  const int kinds[] = {MAP_SHARED, MAP_PRIVATE};
  for (int i = 0; i < 2; i++) {
    const pid_t writer = must_fork();
    if (writer == 0) write_values(written[1], mapped[0]);
    await_byte(written[0]);
    const int file = open("values", O_RDONLY);
    volatile long* pair = mmap(NULL, PAGE, PROT_READ, kinds[i], file, 0);
    assert(pair != MAP_FAILED && pair[0] == EARLY);
    send_byte(mapped[1]);
    unsigned long seen = 0;
    while (pair[0] != LAST) seen = seen * 31 + pair[1];
    expect_exit(writer, 0);
    dprintf(1, "last %ld, seen %lx\n", pair[1], seen);
    assert(munmap((void*)pair, PAGE) == 0 && close(file) == 0 && unlink("values") == 0);
  }
}
