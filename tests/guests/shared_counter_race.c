// what: parent and child race on a counter in MAP_SHARED memory, with no system calls in between.
#include <assert.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

int main(void) {
  volatile struct {
    long counter, turn;
  }* shared = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  int is_child = fork() == 0, status;
  long mine = 0;
  for (int round = 0; round < 5; round++) {
    for (; shared->turn % 2 != is_child; mine++) shared->counter++;
    for (int i = 0; i < 100000; i++, mine++) shared->counter++;
    shared->turn++;
  }
  if (!is_child) assert(wait(&status) > 0 && status == 0);
  printf("%s added %ld, counter %ld\n", is_child ? "child" : "parent", mine, shared->counter);
}
