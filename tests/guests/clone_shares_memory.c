// what: processes that share an address space without being threads race in it, map memory for one
//       another, and leave it by exit, exec and SIGKILL.
#define _GNU_SOURCE
#include <sched.h>

#include "tasks.h"

enum Ending { EXITS, EXECS, IS_KILLED, ENDINGS };
static _Alignas(16) char stack[1 << 16];
static volatile long counter;
static volatile pid_t* volatile mapped;
static const char* program;

static int child_main(void* ending) {
  volatile pid_t* page = mmap(NULL, PAGE, READ_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  *page = getpid();
  mapped = page;
  for (long i = 0; i < 100000 || (long)ending == IS_KILLED; i++) counter++;
  if ((long)ending == EXECS) execl(program, program, "again", NULL);
  return 3;
}

int main(int argc, char** argv) {
  if (argc > 1) return 4;
  program = argv[0];
  for (long round = 0; round < 2L * ENDINGS; round++) {
    const long ending = round / 2;
    const int flags = CLONE_VM | CLONE_CHILD_CLEARTID | SIGCHLD | (round % 2 ? CLONE_SIGHAND : 0);
    static volatile pid_t inside;
    inside = 1;
    mapped = NULL;
    const pid_t child =
        clone(child_main, stack + sizeof stack, flags, (void*)ending, NULL, NULL, &inside);
    assert(child > 0);
    while (!mapped) counter++;
    assert(*mapped == child);
    if (ending == IS_KILLED) assert(kill(child, SIGKILL) == 0);
    // Some kernels leave the word alone at a death by signal.
    while (ending != IS_KILLED && inside) counter++;
    assert(status_of(child) == (ending == IS_KILLED ? SIGKILL : W_EXITCODE(3 + ending, 0)));
    dprintf(1, "ending %ld: counter %ld, word %d\n", ending, counter, inside);
  }
}
