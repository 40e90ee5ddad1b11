// what: two threads hand a turn back and forth by spinning, with no system call to switch at.
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

enum { TURNS = 12 };
static atomic_int turn;
static long spins[TURNS];

static void* play(void* first) {
  for (int mine = (long)first; mine < TURNS; mine += 2) {
    long count = 0;
    if (mine % 3 == 0)
      while (turn != mine) __builtin_ia32_pause();  // Here no state changes at all.
    while (turn != mine) count++;
    spins[mine] = count;
    turn++;
  }
  return NULL;
}

int main(void) {
  pthread_t other;
  assert(pthread_create(&other, NULL, play, (void*)0) == 0);
  play((void*)1);
  pthread_join(other, NULL);
  for (int i = 0; i < TURNS; i++) printf("%ld\n", spins[i]);
}
