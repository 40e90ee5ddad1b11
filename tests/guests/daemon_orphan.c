// what: a daemon, detached by fork, setsid and fork, outlives the first process and then prints.
// exit: 3
#include <assert.h>
#include <stdio.h>
#include <unistd.h>

int main(void) {
  int ends[2];
  char byte;
  assert(pipe(ends) == 0);
  if (fork() != 0) return 3;
  pid_t leader = setsid();
  assert(leader == getpid());
  if (fork() != 0) return 0;

  close(ends[1]);
  assert(read(ends[0], &byte, 1) == 0);
  long looks = 0;
  for (; getppid() == leader; looks++) usleep(100);
  usleep(20000);
  assert(getsid(0) == leader);
  printf("daemon %d adopted by %d after %ld looks\n", getpid(), getppid(), looks);
}
