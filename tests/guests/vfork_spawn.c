// what: a vfork child writes to its parent's memory; posix_spawn redirects output and reports failure.
#include <assert.h>
#include <errno.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

extern char** environ;
static volatile pid_t left_by_child;

int main(int argc, char** argv) {
  if (argc > 1)
    return printf("%s child %d has its stack at %p\n", argv[1], getpid(), (void*)&argc) < 0;
  int status, ends[2];
  pid_t child = vfork();
  if (child == 0) {
    left_by_child = getpid();
    execl(argv[0], argv[0], "vfork", NULL);
    _exit(1);
  }
  assert(left_by_child == child && waitpid(child, &status, 0) == child && status == 0);

  posix_spawn_file_actions_t actions;
  char *arguments[] = {argv[0], "spawned", NULL}, text[100] = "";
  assert(pipe(ends) == 0);
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], 1);
  assert(posix_spawn(&child, "./missing", &actions, NULL, arguments, environ) == ENOENT);
  assert(posix_spawn(&child, argv[0], &actions, NULL, arguments, environ) == 0);
  assert(read(ends[0], text, sizeof text - 1) > 0 && waitpid(child, &status, 0) == child &&
         status == 0);
  printf("through the pipe: %s", text);
}
