// what: a vfork child is killed while it counts in its parent's memory or sleeps, or it crashes. Then
//       a parent is killed while it waits for its vfork child, which goes on.
#define _GNU_SOURCE
#include <sys/prctl.h>

#include "tasks.h"

enum Activity { COUNTS, SLEEPS, CRASHES, ACTIVITIES };
static volatile long counter;
static int requests[2];

static void ask_to_kill(pid_t victim) {
  assert(write(requests[1], &victim, sizeof victim) == sizeof victim);
}

static void kill_on_request(void) {
  close(requests[1]);
  for (pid_t victim; read(requests[0], &victim, sizeof victim) == sizeof victim;) {
    usleep(random_below(500));
    assert(kill(victim, SIGKILL) == 0);
  }
  _exit(0);
}

static void act(enum Activity activity) {
  counter++;
  if (activity == CRASHES) __builtin_trap();
  ask_to_kill(getpid());
  if (activity == SLEEPS) pause();
  for (;;) counter++;
}

static void outlive(pid_t parent) {
  ask_to_kill(parent);
  while (getppid() == parent) spin(1000), counter++;
  dprintf(1, "orphaned at %ld\n", counter);
  _exit(7);
}

int main(void) {
  assert(pipe(requests) == 0 && prctl(PR_SET_CHILD_SUBREAPER, 1) == 0);
  const pid_t killer = must_fork();
  if (killer == 0) kill_on_request();
  for (int round = 0; round < 2 * ACTIVITIES; round++) {
    const pid_t child = vfork();
    if (child == 0) act(round % ACTIVITIES);
    dprintf(1, "child ended at %ld\n", counter);
    expect_death(child, round % ACTIVITIES == CRASHES ? SIGILL : SIGKILL);
  }

  const pid_t parent = must_fork();
  if (parent == 0) {
    if (vfork() == 0) outlive(getppid());
    abort();
  }
  expect_death(parent, SIGKILL);
  int status;
  assert(wait(&status) > 0 && status == W_EXITCODE(7, 0));
  close(requests[1]);
  expect_exit(killer, 0);
}
