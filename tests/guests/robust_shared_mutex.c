// what: a process that holds a shared robust mutex exits, execs or is killed, while another sleeps
//       on the mutex or spins on it.
#define _GNU_SOURCE
#include "tasks.h"

enum Ending { EXITS, EXECS, KILLS_ITSELF, IS_KILLED, ENDINGS };

static struct {
  pthread_mutex_t mutex;
  volatile long steps;
} * shared;

static void own_and_end(enum Ending ending, int ready, const char* program) {
  assert(pthread_mutex_lock(&shared->mutex) == 0);
  send_byte(ready);
  if (ending == IS_KILLED) {
    for (;;) shared->steps++;
  }
  usleep(500);
  if (ending == EXECS) execl(program, program, "again", NULL);
  if (ending == KILLS_ITSELF) raise(SIGKILL);
  _exit(3);
}

int main(int argc, char** argv) {
  if (argc > 1) return 4;
  int ready[2];
  assert(pipe(ready) == 0);
  shared = shared_page();
  pthread_mutexattr_t kind;
  pthread_mutexattr_init(&kind);
  pthread_mutexattr_setpshared(&kind, PTHREAD_PROCESS_SHARED);
  pthread_mutexattr_setrobust(&kind, PTHREAD_MUTEX_ROBUST);
  assert(pthread_mutex_init(&shared->mutex, &kind) == 0);

  for (int round = 0; round < 2 * ENDINGS; round++) {
    const enum Ending ending = round / 2;
    const pid_t owner = must_fork();
    if (owner == 0) own_and_end(ending, ready[1], argv[0]);
    await_byte(ready[0]);
    if (ending == IS_KILLED) assert(usleep(300) == 0 && kill(owner, SIGKILL) == 0);

    long tries = 0;
    int result = round % 2 ? pthread_mutex_lock(&shared->mutex) : EBUSY;
    for (; result == EBUSY; tries++) result = pthread_mutex_trylock(&shared->mutex);
    assert(result == EOWNERDEAD && pthread_mutex_consistent(&shared->mutex) == 0);
    assert(pthread_mutex_unlock(&shared->mutex) == 0);
    assert(status_of(owner) == (ending < KILLS_ITSELF ? W_EXITCODE(3 + ending, 0) : SIGKILL));
    dprintf(1, "ending %d: %ld tries, %ld steps\n", ending, tries, shared->steps);
  }
}
