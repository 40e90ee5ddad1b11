// what: handlers for int3, ud2 and a mapping past its file's end edit the registers they return to.
#define _GNU_SOURCE
#include <assert.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <ucontext.h>
#include <unistd.h>

static int file;
static unsigned long noise;

static void on_fault(int signal, siginfo_t* info, void* untyped) {
  mcontext_t* context = &((ucontext_t*)untyped)->uc_mcontext;
  assert(__builtin_ia32_stmxcsr() == 0x1f80 && info->si_code > 0);
  __asm__ volatile("pcmpeqb %%xmm3, %%xmm3" ::: "xmm3");
  if (signal == SIGBUS) {
    assert(ftruncate(file, 4096) == 0);
    return;
  }
  if (signal == SIGILL) context->gregs[REG_RIP] += 2;
  context->gregs[REG_RAX] = -512;  // Looks like a call that must be restarted.
  context->fpregs->_xmm[3].element[0] ^= (unsigned)noise;
}

int main(void) {
  struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO};
  sigaction(SIGTRAP, &action, NULL);
  sigaction(SIGILL, &action, NULL);
  sigaction(SIGBUS, &action, NULL);
  __builtin_ia32_ldmxcsr(0x3f80);
  for (int i = 0; i < 20; i++) {
    assert(getrandom(&noise, 8, 0) == 8);
    unsigned long value = noise * 3, result;
    long double real = noise;
    __asm__ volatile("movq %1, %%xmm3; int3; ud2; int3; movq %%xmm3, %1"
                     : "=&a"(result), "+r"(value), "+t"(real)
                     :
                     : "xmm3", "memory");
    assert(result == -512UL && value == (noise * 3 ^ (unsigned)noise) && real == noise);
    assert(__builtin_ia32_stmxcsr() == 0x3f80);
    printf("%lx\n", value);
  }
  file = memfd_create("empty", 0);
  volatile char* map = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  map[7] = 1;
}
