// what: SIGSTOP really halts a busy child until SIGCONT, and waitpid reports both changes.
#include <assert.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

int main(void) {
  volatile struct {
    long count, finish;
  }* shared = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  pid_t child = fork();
  assert(child >= 0);
  if (child == 0) {
    while (!shared->finish) shared->count++;
    return 0;
  }
  int status;
  long frozen = 0;
  for (int round = 0; round < 3; round++) {
    while (shared->count == frozen) usleep(1000);
    kill(child, SIGSTOP);
    assert(waitpid(child, &status, WUNTRACED) == child && WSTOPSIG(status) == SIGSTOP);
    frozen = shared->count;
    usleep(5000);
    int stayed = shared->count == frozen;
    kill(child, SIGCONT);
    assert(stayed && waitpid(child, &status, WCONTINUED) == child && WIFCONTINUED(status));
    printf("stopped at %ld\n", frozen);
  }
  shared->finish = 1;
  assert(waitpid(child, &status, 0) == child && status == 0);
}
