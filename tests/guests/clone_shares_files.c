// what: a process that shares only the descriptor table turns the other's plain descriptor into
//       stdout and back, until it unshares the table.
#define _GNU_SOURCE
#include <fcntl.h>
#include <sched.h>

#include "tasks.h"

enum { CHANGING = 40, ROUNDS = 4, LINES = 8 };

static void write_lines(const char* place) {
  for (int i = 0; i < LINES; i++) assert(dprintf(CHANGING, "%s from %d\n", place, getpid()) > 0);
}

int main(void) {
  int request[2], answer[2];
  const int file = open("hidden", O_RDWR | O_CREAT | O_TRUNC, 0600);
  assert(pipe(request) == 0 && pipe(answer) == 0 && dup2(file, CHANGING) == CHANGING);
  const pid_t child = (pid_t)syscall(SYS_clone, CLONE_FILES | SIGCHLD, 0, 0, 0, 0);
  assert(child >= 0);
  if (child == 0) {
    for (int round = 0; round <= ROUNDS; round++) {
      await_byte(request[0]);
      if (round == ROUNDS) assert(unshare(CLONE_FILES) == 0 || errno == EPERM);
      if (round < ROUNDS || errno != EPERM) dup2(round % 2 ? file : 1, CHANGING);
      send_byte(answer[1]);
    }
    _exit(0);
  }
  write_lines("hidden");
  const off_t batch = lseek(file, 0, SEEK_CUR);
  for (int round = 0; round <= ROUNDS; round++) {
    send_byte(request[1]);
    await_byte(answer[0]);
    write_lines(round % 2 || round == ROUNDS ? "hidden" : "shown");
  }
  expect_exit(child, 0);
  assert(lseek(file, 0, SEEK_CUR) == batch * (2 + ROUNDS / 2));
}
