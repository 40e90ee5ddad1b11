// what: a write to /proc/PID/mem is logged if it is the guest's own, by whichever name, and refused if
//       it is another guest's.
#define _GNU_SOURCE
#include <fcntl.h>

#include "tasks.h"

static volatile long value;

static int overwrite(int memory) {
  const long chosen = 1 + random_below(1000000);
  return pwrite(memory, &chosen, sizeof chosen, (long)&value) == sizeof chosen ? 0 : errno;
}

static void* overwrite_own(void* unused) {
  assert(overwrite(open("/proc/thread-self/mem", O_RDWR)) == 0);
  return NULL;
}

int main(void) {
  const int parents = open("/proc/self/mem", O_RDWR);
  int ends[2];
  assert(parents >= 0 && pipe(ends) == 0);
  const pid_t child = must_fork();
  if (child == 0) {
    assert(overwrite(parents) == EPERM);
    await_byte(ends[0]);
    _exit(value != 0);
  }
  char path[64];
  snprintf(path, sizeof path, "/proc/%d/mem", child);
  const int childs = open(path, O_RDWR);
  // Some systems let nobody open it but its tracer.
  for (int i = 0; i < 8 && childs >= 0; i++) assert(overwrite(childs) == EPERM);
  send_byte(ends[1]);
  expect_exit(child, 0);
  assert(value == 0);
  join(start(overwrite_own, 0));
  printf("%ld\n", value);
}
