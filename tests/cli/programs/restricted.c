// Runs a command with fewer rights: restricted RULE... -- COMMAND [ARG...]
//
//   container       as in a default container: no root, no home, and few calls
//   cpuid-faulting  as on a CPU that cannot trap cpuid
//   fixed-layout    address randomisation cannot be turned off
//   any other word  the call of that name fails with EPERM
#define _GNU_SOURCE
#include <asm/prctl.h>
#include <err.h>
#include <errno.h>
#include <grp.h>
#include <sched.h>
#include <seccomp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/personality.h>
#include <unistd.h>

enum { kFailed = 99, kNobody = 65534 };

static scmp_filter_ctx filter;

// If the bits `mask` of its first argument are `value`.
static void refuse_if(const char* name, int code, scmp_datum_t mask, scmp_datum_t value) {
  if (seccomp_rule_add(filter, SCMP_ACT_ERRNO(code), seccomp_syscall_resolve_name(name), mask != 0,
                       SCMP_A0(SCMP_CMP_MASKED_EQ, mask, value)) != 0) {
    errx(kFailed, "cannot refuse %s", name);
  }
}

static void refuse(const char* name, int code) { refuse_if(name, code, 0, 0); }

// The highest bit is set in a mere question.
static void refuse_fixed_layout(void) {
  refuse_if("personality", EPERM, ADDR_NO_RANDOMIZE | 1U << 31, ADDR_NO_RANDOMIZE);
}

// What Docker's default profile refuses, of the calls that a recorder might want.
static void enter_container(void) {
  const char* names[] = {"bpf",   "io_uring_setup", "kcmp",    "mount",       "perf_event_open",
                         "setns", "pidfd_getfd",    "unshare", "userfaultfd", "process_madvise"};
  for (size_t i = 0; i < sizeof names / sizeof *names; i++) refuse(names[i], EPERM);
  refuse("clone3", ENOSYS);
  refuse_if("clone", EPERM, CLONE_NEWUSER, CLONE_NEWUSER);  // Other namespaces need root anyway.
  refuse_fixed_layout();

  setenv("HOME", "/nonexistent", 1);
  unsetenv("XDG_CACHE_HOME");
  // In a user namespace there may be no other user.
  if (geteuid() != 0 || setgroups(0, NULL) != 0 || setgid(kNobody) != 0) return;
  if (setuid(kNobody) != 0) err(kFailed, "cannot give up root");
}

int main(int count, char** words) {
  filter = seccomp_init(SCMP_ACT_ALLOW);
  int next = 1;
  for (; next < count && strcmp(words[next], "--") != 0; next++) {
    if (strcmp(words[next], "container") == 0) {
      enter_container();
    } else if (strcmp(words[next], "cpuid-faulting") == 0) {
      refuse_if("arch_prctl", ENODEV, 0xffffffff, ARCH_SET_CPUID);
    } else if (strcmp(words[next], "fixed-layout") == 0) {
      refuse_fixed_layout();
    } else {
      refuse(words[next], EPERM);
    }
  }
  if (++next >= count) errx(kFailed, "name a command");
  if (seccomp_load(filter) != 0) errx(kFailed, "cannot load the filter");
  execvp(words[next], words + next);
  err(kFailed, "cannot run %s", words[next]);
}
