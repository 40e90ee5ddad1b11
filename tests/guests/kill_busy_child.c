// what: children counting in shared memory die by SIGKILL, SIGTERM and a sent SIGSEGV;
//       the parent then reads exactly how far each one got.
#include <assert.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

int main(void) {
  volatile long* count =
      mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  int signals[] = {SIGKILL, SIGTERM, SIGSEGV}, status;
  for (int i = 0; i < 3; i++) {
    *count = 0;
    pid_t child = fork();
    assert(child >= 0);
    if (child == 0) {
      for (;;) ++*count;
    }
    while (*count == 0) usleep(1000);
    assert(kill(child, signals[i]) == 0 && waitpid(child, &status, 0) == child);
    assert(WIFSIGNALED(status) && WTERMSIG(status) == signals[i]);
    printf("signal %d at count %ld\n", signals[i], *count);
  }
}
