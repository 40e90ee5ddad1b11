// Three processes that inherit no memory from one another come to share a page. The first sleeps on
// it and the second spins on it by the time that the third can write to it.
#pragma once

#include "tasks.h"

enum { READY = 50, LAST_COUNT = 300000 };

struct Page {
  long count;
  int done;
};

// The guest's way to reach the page of this name. Only the last to come is the `writer`.
static volatile struct Page* attach(const char* name, int writer);

static inline int play_role(const char* role, const char* name) {
  volatile struct Page* page = attach(name, 0);
  unsigned long seen = 0;
  send_byte(READY);
  while (!page->done) {
    if (role[0] == 'a') futex(&page->done, FUTEX_WAIT, 0, 0, NULL, 0);
    seen = seen * 31 + page->count + 1;
  }
  assert(page->count == LAST_COUNT);
  dprintf(1, "%s at %p saw %lx\n", role, (void*)page, seen);
  return 0;
}

// The program must pass its two arguments, if it has any, to play_role().
static inline void share_late(const char* program, const char* name) {
  const char* roles[] = {"asleep", "spinning"};
  pid_t children[2];
  int ready[2];
  assert(pipe(ready) == 0 && dup2(ready[1], READY) == READY);
  for (int i = 0; i < 2; i++) {
    children[i] = must_fork();
    if (children[i] == 0) _exit(execl(program, program, roles[i], name, NULL));
    await_byte(ready[0]);
    usleep(1000);
  }
  volatile struct Page* page = attach(name, 1);
  while (page->count < LAST_COUNT) {
    if (++page->count % (LAST_COUNT / 3) == 0) usleep(100);
  }
  page->done = 1;
  assert(futex(&page->done, FUTEX_WAKE, 1, 0, NULL, 0) >= 0);
  for (int i = 0; i < 2; i++) expect_exit(children[i], 0);
}
