// what: sixteen processes in a tree race to write to the same stdout; exit codes add up the tree.
#include <assert.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

int main(void) {
  int name = 0, size = 1, status;
  for (int level = 0; level < 4; level++) {
    pid_t child = fork();
    assert(child >= 0);
    if (child == 0) name |= 1 << level;
  }
  for (int line = 0; line < 10; line++) {
    for (volatile int i = 0; i < 50000; i++) continue;
    dprintf(1, "%x.%d ", name, line);
  }
  for (pid_t child; (child = wait(&status)) > 0; size += WEXITSTATUS(status))
    dprintf(1, "\n%x reaped %d\n", name, child);
  return name ? size : size != 16;
}
