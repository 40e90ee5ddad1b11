// what: the threads of several processes write to stdout and stderr at once, in small pieces and in
//       some that no pipe takes whole.
#define _GNU_SOURCE
#include <sys/uio.h>

#include "tasks.h"

enum { PROCESSES = 3, THREADS = 3, LINES = 60, LARGE = 100000 };

static void* chatter(void* name) {
  const int copy = dup(1);
  char line[32];
  for (int i = 0; i < LINES; i++) {
    const int size = sprintf(line, "%c%d.%d\n", (int)(long)name, i, gettid());
    const struct iovec halves[] = {{line, 2}, {line + 2, size - 2}};
    assert(write(1 + i % 2, line, size) == size && writev(copy, halves, 2) == size);
    if (i % 20 == 0) usleep(random_below(200));
    if (i == LINES / 2 && (long)name % THREADS == 0) {
      char* large = memset(malloc(LARGE), (int)(long)name, LARGE);
      assert(write(1, large, LARGE) == LARGE);
      free(large);
    }
  }
  return NULL;
}

int main(void) {
  pid_t children[PROCESSES];
  for (int process = 0; process < PROCESSES; process++) {
    children[process] = must_fork();
    if (children[process] != 0) continue;
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) threads[i] = start(chatter, 'a' + process * THREADS + i);
    for (int i = 0; i < THREADS; i++) join(threads[i]);
    return 0;
  }
  chatter((void*)'z');
  for (int process = 0; process < PROCESSES; process++) expect_exit(children[process], 0);
}
