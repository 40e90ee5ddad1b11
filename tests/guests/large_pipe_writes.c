// what: writes far larger than a pipe sleep many times while a sibling drains them, and are never
//       cut short. One read is given a buffer of many megabytes.
#define _GNU_SOURCE
#include <sys/uio.h>

#include "tasks.h"

enum { SIZE = 1 << 19, ROUNDS = 6 };
static char sent[SIZE], received[32 << 20];
static int ends[2];

static void* write_all(void* unused) {
  for (int round = 0; round < ROUNDS; round++) {
    const struct iovec pieces[] = {{sent, 12345}, {sent + 12345, SIZE - 12345}};
    assert((round % 2 ? writev(ends[1], pieces, 2) : write(ends[1], sent, SIZE)) == SIZE);
  }
  assert(close(ends[1]) == 0);
  return NULL;
}

int main(void) {
  assert(pipe(ends) == 0 && getrandom(sent, 251, 0) == 251);
  for (int i = 251; i < SIZE; i++) sent[i] = sent[i - 251];
  const pthread_t writer = start(write_all, 0);
  long total = 0, pieces = 0;
  for (long got = 1; got > 0; total += got, pieces++) {
    const long room = pieces % 4 ? 1 + random_below(100000) : (long)sizeof received - total;
    got = read(ends[0], received + total, room);
    assert(got >= 0);
    spin(2000);
  }
  join(writer);
  assert(total == (long)ROUNDS * SIZE);
  for (long round = 0; round < ROUNDS; round++)
    assert(!memcmp(received + round * SIZE, sent, SIZE));
  printf("%ld pieces, first %d\n", pieces, sent[0]);
}
