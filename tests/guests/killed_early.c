// what: children are killed at random moments of their first milliseconds: just born, in an exec, in
//       the loader, or while they start threads and children of their own.
#define _GNU_SOURCE
#include <sys/prctl.h>

#include "tasks.h"

enum { ROUNDS = 24 };

static void* do_nothing(void* unused) { return NULL; }

static void keep_starting(const char* program, int what) {
  for (;;) {
    if (what == 0) execl(program, program, "again", NULL);
    if (what == 1) join(start(do_nothing, 0));
    if (what == 2 && fork() == 0) _exit(0);
    if (what == 3 && vfork() == 0) _exit(0);
    wait(NULL);
  }
}

int main(int argc, char** argv) {
  if (argc > 1) keep_starting(argv[0], 0);
  assert(prctl(PR_SET_CHILD_SUBREAPER, 1) == 0);
  for (int round = 0; round < ROUNDS; round++) {
    const pid_t child = must_fork();
    if (child == 0) keep_starting(argv[0], round % 2 ? 0 : round / 2 % 3 + 1);
    // Delays of every order of magnitude, since a recorded start takes far longer than a native one.
    if (round >= 4) usleep(random_below(16L << (round - 4) / 2));
    assert(kill(child, SIGKILL) == 0);
    expect_death(child, SIGKILL);
    int orphans = 0;
    for (int status; wait(&status) > 0; orphans++) assert(status == 0);
    dprintf(1, "%d left %d\n", child, orphans);
  }
}
