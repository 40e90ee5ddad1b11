// Threads in every state in which the end of their process can find them.
#pragma once

#include "tasks.h"

struct Progress {
  long spins, calls, births;
};

static volatile struct Progress* progress;

static inline _Noreturn void* keep_spinning(void* unused) {
  for (;;) progress->spins++;
}

static inline _Noreturn void* keep_calling(void* unused) {
  for (;; progress->calls++) getppid();
}

static inline void* keep_sleeping(void* unused) {
  int ends[2];
  assert(pipe(ends) == 0);
  await_byte(ends[0]);
  abort();
}

static inline void* be_born(void* unused) { return (void*)progress->births++; }

static inline _Noreturn void* keep_creating(void* unused) {
  for (;;) join(start(be_born, 0));
}

// In an even round they may not have begun to run when this returns.
static inline void start_siblings(int round) {
  start(keep_sleeping, 0);
  start(keep_creating, 0);
  start(round % 4 < 2 ? keep_spinning : keep_calling, 0);
  while (round % 2 && progress->births < 3) usleep(100);
}

static inline void print_progress(void) {
  dprintf(1, "%ld spins, %ld calls, %ld births\n", progress->spins, progress->calls,
          progress->births);
  progress->births = 0;
}
