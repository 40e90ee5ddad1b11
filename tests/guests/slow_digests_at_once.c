// what: processes with large heaps exit, take signals and are killed at the same time, while another
//       makes calls that stop.
#define _GNU_SOURCE
#include <sys/time.h>

#include "tasks.h"

enum { CHILDREN = 6, HEAP = 24 << 20 };
static volatile sig_atomic_t ticks;

static void count(int number) { ticks++; }

static void fill_and_exit(int ready, int wanted_ticks) {
  char* volatile heap = malloc(HEAP);
  memset(heap, getpid() | 1, HEAP);
  signal(SIGALRM, count);
  if (wanted_ticks > 0) ualarm(500, 500);
  send_byte(ready);
  while (ticks < wanted_ticks) continue;
  _exit(0);
}

int main(void) {
  int ready[2];
  pid_t children[CHILDREN];
  assert(pipe(ready) == 0);
  for (int i = 0; i < CHILDREN; i++) {
    if ((children[i] = must_fork()) == 0) fill_and_exit(ready[1], i % 3);
    await_byte(ready[0]);
    if (i % 2 == 0) continue;
    usleep(random_below(3000));
    kill(children[i], SIGKILL);
  }
  for (int i = 0; i < CHILDREN; i++) {
    int status;
    long calls = 0;
    for (; waitpid(children[i], &status, WNOHANG) == 0; calls++)
      munmap(shared_page(), PAGE), usleep(200);
    assert(status == 0 || (i % 2 == 1 && status == SIGKILL));
    printf("status %d after %ld calls\n", status, calls);
  }
}
