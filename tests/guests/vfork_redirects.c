// what: vfork children share their parent's memory but not its descriptors or handlers. They redirect
//       stdout, and the parent still prints to the real one.
#define _GNU_SOURCE
#include <fcntl.h>

#include "tasks.h"

enum { ROUNDS = 8 };
static volatile int handled;

static void count(int number) { handled++; }

int main(int argc, char** argv) {
  if (argc > 1) return write(1, "hidden\n", 7) != 7;
  const int file = open("hidden", O_WRONLY | O_CREAT | O_TRUNC, 0600);
  signal(SIGUSR1, count);
  for (int round = 0; round < ROUNDS; round++) {
    const pid_t child = vfork();
    if (child == 0) {
      const int output = dup(1);
      dup2(file, 1);
      dup2(output, file);
      signal(SIGUSR1, SIG_IGN);
      assert(write(file, "child\n", 6) == 6 && write(1, "hidden\n", 7) == 7);
      if (round % 2) execl(argv[0], argv[0], "again", NULL);
      _exit(0);
    }
    dprintf(1, "parent of %d\n", child);
    assert(write(file, "hidden\n", 7) == 7 && raise(SIGUSR1) == 0 && handled == round + 1);
    expect_exit(child, 0);
  }
  assert(lseek(file, 0, SEEK_CUR) == 7L * (2 * ROUNDS + ROUNDS / 2));
}
