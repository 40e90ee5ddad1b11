// Runs a command that cannot turn address randomisation off, as in a default container.
#include <errno.h>
#include <seccomp.h>
#include <sys/personality.h>
#include <unistd.h>

int main(int count, char** arguments) {
  scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
  if (count < 2 ||
      seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), SCMP_SYS(personality), 1,
                       SCMP_A0(SCMP_CMP_MASKED_EQ, ADDR_NO_RANDOMIZE, ADDR_NO_RANDOMIZE)) != 0 ||
      seccomp_load(filter) != 0) {
    return 1;
  }
  execv(arguments[1], arguments + 1);
  return 1;
}
