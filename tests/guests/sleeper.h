// A thread blocks in a call again and again, until its site is patched and beyond. The main thread
// wakes it each time, and otherwise spins on the memory that the call writes. So its output tells
// exactly when the kernel's bytes became visible.
#pragma once

#include "tasks.h"

enum { ROUNDS = 8, WORDS = 32 };

static _Alignas(16) unsigned long watched[WORDS];  // Where a call is to put its results.
static atomic_int calls_begun, calls_ended, wakes;
static pthread_t sleeper;

static inline void* block_repeatedly(void* block) {
  for (int round = 0; round < ROUNDS; round++) {
    memset(watched, 0, sizeof watched);
    calls_begun++;
    ((void (*)(void))block)();
    calls_ended++;
    while (wakes == round) futex(&wakes, FUTEX_WAIT_PRIVATE, round, 0, NULL, 0);
  }
  return NULL;
}

static inline unsigned long look(unsigned long seen) {
  for (int i = 0; i < WORDS; i++) seen = seen * 31 + ((volatile unsigned long*)watched)[i] + 1;
  return seen;
}

static inline void block_and_wake(const char* name, void (*block)(void), void (*wake)(void)) {
  unsigned long seen = getpid();
  calls_begun = calls_ended = wakes = 0;
  sleeper = start(block_repeatedly, (long)block);
  for (int round = 0; round < ROUNDS; round++) {
    // Spinning can cost a whole time slice, so only some rounds do without any call.
    const int only_spins = round % 4 == 3;
    while (calls_begun == round) usleep(20);
    for (int i = 0; i < 500; i++) seen = look(seen);
    wake();
    while (calls_ended == round) {
      for (int i = 0; i < 100; i++) seen = look(seen);
      if (!only_spins) usleep(20);
    }
    wakes++;
    futex(&wakes, FUTEX_WAKE_PRIVATE, 1, 0, NULL, 0);
  }
  join(sleeper);
  dprintf(1, "%s: %lx\n", name, seen);
}
