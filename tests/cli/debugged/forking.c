// One child computes, and another becomes the program that the arguments name.
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

int generation;

static void compute(void) {
  generation = 2;  // In the child.
  exit(generation + 5);
}

int main(int argc, char** argv) {
  generation = argc > 1;
  int status = 0;
  const pid_t computer = fork();
  if (computer == 0) compute();
  waitpid(computer, &status, 0);
  const pid_t runner = fork();  // After the first child.
  if (runner == 0) execv(argv[1], argv + 1);
  waitpid(runner, NULL, 0);
  printf("children %d %d\n", computer, runner);
  return 3;
}
