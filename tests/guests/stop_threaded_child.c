// what: SIGSTOP halts every thread of a child, whatever it does, and SIGCONT resumes them. At last
//       it is killed while stopped.
#define _GNU_SOURCE
#include "busy_siblings.h"

static long total(void) { return progress->spins + progress->calls + progress->births; }

int main(void) {
  progress = shared_page();
  const pid_t child = must_fork();
  if (child == 0) {
    start_siblings(0);
    for (;; progress->calls++) usleep(100);
  }
  for (int round = 0; round < 4; round++) {
    int status;
    if (round > 0) {
      assert(kill(child, SIGCONT) == 0);
      assert(waitpid(child, &status, WCONTINUED) == child && WIFCONTINUED(status));
    }
    const struct Progress before = *progress;
    while (progress->spins == before.spins || progress->calls == before.calls ||
           progress->births == before.births) {
      usleep(200);
    }
    assert(kill(child, SIGSTOP) == 0);
    assert(waitpid(child, &status, WUNTRACED) == child && WIFSTOPPED(status));
    const long frozen = total();
    usleep(2000);
    assert(total() == frozen);
    print_progress();
  }
  assert(kill(child, SIGKILL) == 0);
  expect_death(child, SIGKILL);
}
