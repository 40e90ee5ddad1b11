// what: a thread blocks in sigtimedwait, nanosleep, wait4 and flock, while a sibling watches.
#define _GNU_SOURCE
#include <fcntl.h>
#include <sys/file.h>
#include <sys/resource.h>

#include "sleeper.h"

enum { LONG_WAIT_S = 1000 };
static sigset_t awaited;
static int value, release[2], held[ROUNDS], wanted[ROUNDS];

static void queue_signal(void) {
  value = (int)random_below(1000000);
  assert(pthread_sigqueue(sleeper, SIGUSR1, (union sigval){value}) == 0);
}

static void in_sigtimedwait(void) {
  siginfo_t* info = (siginfo_t*)watched;
  assert(sigtimedwait(&awaited, info, &(struct timespec){LONG_WAIT_S}) == SIGUSR1);
  assert(info->si_int == value);
}

static void ignore(int number) {}

// A signal that comes before the call has begun wakes nothing.
static void interrupt(void) {
  for (; calls_ended < calls_begun; usleep(100)) assert(pthread_kill(sleeper, SIGUSR2) == 0);
}

static void in_nanosleep(void) {
  struct timespec* left = (struct timespec*)watched;
  assert(nanosleep(&(struct timespec){LONG_WAIT_S}, left) == -1 && errno == EINTR);
  assert(left->tv_sec > 0 && left->tv_sec <= LONG_WAIT_S);
}

static void release_child(void) { send_byte(release[1]); }

static void in_wait4(void) {
  struct rusage* usage = (struct rusage*)&watched[1];
  assert(wait4(-1, (int*)watched, 0, usage) > 0 && watched[0] == W_EXITCODE(9, 0));
}

static void unlock(void) { assert(flock(held[wakes], LOCK_UN) == 0); }

static void in_flock(void) { assert(flock(wanted[wakes], LOCK_EX) == 0); }

int main(void) {
  assert(pipe(release) == 0);
  for (int round = 0; round < ROUNDS; round++) {
    if (must_fork() == 0) close(release[1]), await_byte(release[0]), _exit(9);
  }
  block_and_wake("wait4", in_wait4, release_child);

  sigaddset(&awaited, SIGUSR1);
  sigprocmask(SIG_BLOCK, &awaited, NULL);
  block_and_wake("sigtimedwait", in_sigtimedwait, queue_signal);
  signal(SIGUSR2, ignore);
  block_and_wake("nanosleep", in_nanosleep, interrupt);

  for (int round = 0; round < ROUNDS; round++) {
    held[round] = creat("lock", 0600);
    wanted[round] = open("lock", O_RDONLY);
    assert(flock(held[round], LOCK_EX) == 0 && unlink("lock") == 0);
  }
  block_and_wake("flock", in_flock, unlock);
}
