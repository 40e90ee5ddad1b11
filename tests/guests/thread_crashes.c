// what: a thread faults or aborts, and takes along siblings that spin, sleep or are being created.
// exit: 139
#define _GNU_SOURCE
#include <sys/resource.h>

#include "busy_siblings.h"

static int* volatile nowhere;

static void* crash(void* round) {
  start_siblings((int)(long)round);
  print_progress();
  if ((long)round % 3 == 0) abort();
  *nowhere = 1;
  return NULL;
}

int main(void) {
  assert(setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}) == 0);
  progress = shared_page();
  for (int round = 0; round < 4; round++) {
    const pid_t child = must_fork();
    if (child == 0) join(start(crash, round));
    expect_death(child, round % 3 == 0 ? SIGABRT : SIGSEGV);
    print_progress();
  }
  join(start(crash, 1));
}
