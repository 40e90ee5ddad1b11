// what: a handler prints the interrupted registers, then leaves an endless loop by editing them
//       or by siglongjmp.
#define _GNU_SOURCE
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

long spin(void);
extern char spin_loop[], spin_exit[];
__asm__(
    ".text\n"
    "spin:      xor %eax, %eax\n"
    "spin_loop: inc %rax; imul %rax, %rdx; xor %rdx, %rcx; jmp spin_loop\n"
    "spin_exit: ret\n");

static sigjmp_buf escape;
static volatile int round_number;

static void on_alarm(int signal, siginfo_t* info, void* context) {
  greg_t* registers = ((ucontext_t*)context)->uc_mcontext.gregs;
  char* ip = (char*)registers[REG_RIP];
  if (ip < spin_loop || ip >= spin_exit) {
    ualarm(2000, 0);
    return;
  }
  for (int i = 0; i < NGREG; i++) dprintf(1, "%llx%c", registers[i], i + 1 < NGREG ? ' ' : '\n');
  if (round_number % 2) siglongjmp(escape, 1);
  registers[REG_RIP] = (greg_t)spin_exit;
  registers[REG_RAX] *= -1;
}

int main(void) {
  sigaction(SIGALRM, &(struct sigaction){.sa_sigaction = on_alarm, .sa_flags = SA_SIGINFO}, NULL);
  for (; round_number < 6; round_number++) {
    if (sigsetjmp(escape, 1)) continue;
    ualarm(2000, 0);
    long result = spin();
    if (result > 0) return 1;
    dprintf(1, "returned %ld\n", result);
  }
}
