// what: an AddressSanitizer build with default options reports what a thread has leaked, while
//       another still sleeps.
// build: cc -O1 -g -fsanitize=address
// exit: 1
#define _GNU_SOURCE
#include "tasks.h"

static atomic_int holding;

static void* hold(void* unused) {
  char* volatile block = malloc(100);
  holding = 1;
  while (block) pause();
  return NULL;
}

// Several, since a stale copy of a pointer can hide one.
static void* leak(void* size) {
  for (int i = 0; i < 10; i++) dprintf(1, "lost %ld bytes at %p\n", (long)size, malloc((long)size));
  return NULL;
}

int main(void) {
  pthread_detach(start(hold, 0));
  while (!holding) usleep(100);
  join(start(leak, 1 + random_below(1000)));
}
