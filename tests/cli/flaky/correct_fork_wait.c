// what: a parent reads its children's shared results only after waiting for each; never fails
// build: cc -O2 -g
#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CHILDREN = 3, SHARE = 1000 };

static long sum_range(long first, long count) {
  long sum = 0;
  for (long n = first; n < first + count; n++) sum += n;
  return sum;
}

static int exited_cleanly(pid_t child) {
  int status;
  while (waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) return 0;
  }
  return WIFEXITED(status) && WEXITSTATUS(status) == 0;
}

int main(void) {
  pid_t children[CHILDREN];
  long* results = mmap(NULL, CHILDREN * sizeof *results, PROT_READ | PROT_WRITE,
                       MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (results == MAP_FAILED) return 2;

  for (int i = 0; i < CHILDREN; i++) {
    children[i] = fork();
    if (children[i] < 0) return 2;
    if (children[i] == 0) {
      results[i] = sum_range(i * SHARE, SHARE);
      _exit(0);
    }
  }

  long total = 0;
  for (int i = 0; i < CHILDREN; i++) {
    if (!exited_cleanly(children[i])) return 1;
    total += results[i];
  }
  if (total != sum_range(0, CHILDREN * SHARE)) {
    fprintf(stderr, "wrong total %ld\n", total);
    return 1;
  }
  return 0;
}
