// Runs a command as a strict container would: ptrace fails with EPERM.
#include <errno.h>
#include <seccomp.h>
#include <unistd.h>

int main(int argc, char** argv) {
  scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
  if (argc < 2 || seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), SCMP_SYS(ptrace), 0) != 0 ||
      seccomp_load(filter) != 0) {
    return 99;
  }
  execv(argv[1], argv + 1);
  return 99;
}
