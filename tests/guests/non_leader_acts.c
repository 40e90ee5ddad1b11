// what: while the main thread spins, another thread forks, then execs; in the new image
//       a second thread ends the whole process.
// exit: 7
#define _GNU_SOURCE
#include <assert.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile long spins;

static void* act(void* program) {
  while (spins == 0) usleep(1000);
  if (!program) {
    dprintf(1, "exit at %ld\n", spins);
    _exit(7);
  }
  int status;
  if (fork() == 0) _exit(dprintf(1, "forked at %ld\n", spins) < 0 || gettid() != getpid());
  assert(wait(&status) > 0 && status == 0);
  char pid[16];
  sprintf(pid, "%d", getpid());
  dprintf(1, "exec at %ld\n", spins);
  execl(program, program, pid, NULL);
  abort();
}

int main(int argc, char** argv) {
  pthread_t thread;
  if (argc > 1) assert(gettid() == atoi(argv[1]));
  assert(pthread_create(&thread, NULL, act, argc > 1 ? NULL : argv[0]) == 0);
  for (;;) spins++;
}
