// Installs random seccomp filters, each in a child, and prints what becomes of a few calls.
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { FILTERS = 400, HEAD = 4, BODY = 8, TAIL = 7, CALLS = 3 };

static unsigned below(unsigned limit) { return (unsigned)random() % limit; }

// Mostly valid. It never loads the address of the call, which differs from run to run.
static struct sock_filter random_step(void) {
  const unsigned source = below(2) ? BPF_X : BPF_K;
  const unsigned value = below(2) ? below(40) : (unsigned)random() * 3;
  switch (below(12)) {
    case 0:
      return (struct sock_filter)BPF_STMT(BPF_LD | BPF_ABS, 16 + 4 * below(13));
    case 1:
      return (struct sock_filter)BPF_STMT(below(2) ? BPF_ST : BPF_STX, below(2));
    case 2:
      return (struct sock_filter)BPF_STMT(below(2) | BPF_MEM, below(2));
    case 3:
      return (struct sock_filter)BPF_STMT(below(2) | (below(3) ? BPF_IMM : BPF_LEN), value);
    case 4:
      return (struct sock_filter)BPF_STMT(BPF_MISC | (below(2) ? BPF_TAX : BPF_TXA), 0);
    case 5:
    case 6:
      return (struct sock_filter)BPF_JUMP(BPF_JMP | below(5) << 4 | source, below(4), below(3),
                                          below(3));
    case 7:
      if (below(4) == 0) return (struct sock_filter)BPF_STMT(below(256) & ~BPF_RET, 16);
      // fall through
    default:
      return (struct sock_filter)BPF_STMT(BPF_ALU | below(11) << 4 | source, value);
  }
}

static int try_filter(struct sock_filter* code, long (*arguments)[6]) {
  if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){HEAD + BODY + TAIL, code})) {
    return dprintf(1, "refused with %d", errno) < 0;
  }
  for (int call = 0; call < CALLS; call++) {
    const long* given = arguments[call];
    errno = 0;
    syscall(SYS_getppid, given[0], given[1], given[2], given[3], given[4], given[5]);
    dprintf(1, "%d ", errno);
  }
  return 0;
}

int main(void) {
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0) return 1;
  for (int filter = 0; filter < FILTERS; filter++) {
    struct sock_filter code[HEAD + BODY + TAIL] = {
        BPF_STMT(BPF_LD | BPF_ABS, 0), BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_getppid, 1, 0),
        BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW), BPF_STMT(BPF_LDX | BPF_IMM, 3),
        // The errno is made from all bits of the result.
        [HEAD + BODY] = BPF_STMT(BPF_MISC | BPF_TAX, 0), BPF_STMT(BPF_ALU | BPF_NEG, 0),
        BPF_STMT(BPF_ALU | BPF_XOR, 1), BPF_STMT(BPF_ALU | BPF_MUL, 0x9e3779b1),
        BPF_STMT(BPF_ALU | BPF_RSH, 21), BPF_STMT(BPF_ALU | BPF_OR, SECCOMP_RET_ERRNO),
        BPF_STMT(BPF_RET | BPF_A, 0)};
    for (int step = 0; step < BODY; step++) code[HEAD + step] = random_step();
    long arguments[CALLS][6];
    for (int i = 0; i < CALLS * 6; i++) arguments[i / 6][i % 6] = random() << below(33);

    int status = 0;
    const pid_t child = fork();
    if (child == 0) _exit(try_filter(code, arguments));
    if (child < 0 || waitpid(child, &status, 0) != child) return 1;
    dprintf(1, " status %d\n", status & ~WCOREFLAG);
  }
}
