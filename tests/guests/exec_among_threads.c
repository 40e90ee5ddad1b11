// what: the main thread, another, or two at once exec while the rest spin, sleep, make calls or are
//       being created. An exec that fails leaves them all alive.
#define _GNU_SOURCE
#include "busy_siblings.h"

static const char* program;

static void* replace_process(void* round) {
  start_siblings((int)(long)round);
  assert(execl("./missing", "missing", NULL) == -1 && errno == ENOENT);
  if ((long)round == 1) {
    for (const long before = progress->spins; progress->spins == before;) usleep(100);
  }
  execl(program, program, "again", NULL);
  for (;;) pause();  // It lost the race against another exec.
}

static void* compare_ids(void* unused) { return (void*)(long)(gettid() == getpid()); }

int main(int argc, char** argv) {
  if (argc > 1) return compare_ids(NULL) && !join(start(compare_ids, 0)) ? 6 : 1;
  program = argv[0];
  progress = shared_page();
  for (int round = 0; round < 6; round++) {
    const pid_t child = must_fork();
    if (child == 0) {
      if (round >= 2) start(replace_process, round);
      if (round == 2) pause();
      if (round == 3) pthread_exit(NULL);
      replace_process((void*)(long)round);
    }
    expect_exit(child, 6);
    print_progress();
  }
}
