// what: a sleeping thread leaves the guest nearly all of its address space, and of its limit on that.
#define _GNU_SOURCE
#include <sys/resource.h>

#include "tasks.h"

static int ends[2];

static void* sleep_in_read(void* unused) {
  await_byte(ends[0]);
  return NULL;
}

int main(void) {
  assert(setrlimit(RLIMIT_AS, &(struct rlimit){400 << 20, 400 << 20}) == 0 && pipe(ends) == 0);
  const pthread_t sleeper = start(sleep_in_read, 0);
  usleep(5000);
  void* const low = (void*)0x70000000;
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS;
  assert(mmap(low, 1 << 20, READ_WRITE, flags | MAP_FIXED, -1, 0) == low);
  assert(mmap(NULL, 350 << 20, PROT_NONE, flags, -1, 0) != MAP_FAILED);
  send_byte(ends[1]);
  join(sleeper);
  printf("%ld\n", random_below(1000000));
}
