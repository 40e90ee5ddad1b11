// what: two timers interrupt library code, traps, faults and each other's handlers. One has the
//       number of a fault, which drec cannot block while it holds the other.
#define _GNU_SOURCE
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>
#include <x86intrin.h>

#include "timers.h"

static char other_stack[1 << 16];
static volatile unsigned long places, traps;
static volatile char* guarded;

static void on_tick(int signal, siginfo_t* info, void* context) {
  const char here = 0;
  assert(info->si_code == SI_TIMER && &here > other_stack &&
         &here < other_stack + sizeof other_stack);
  places = places * 31 + ((ucontext_t*)context)->uc_mcontext.gregs[REG_RIP];
  for (volatile int i = 0; i < 3000; i++) continue;
  fire(signal);
}

static void on_fault(int signal, siginfo_t* info, void* context) {
  const sigset_t* before = &((ucontext_t*)context)->uc_sigmask;
  assert(signal == SIGSEGV && info->si_addr == guarded && !sigismember(before, SIGUSR2));
  mprotect((void*)guarded, 1, PROT_READ);
}

static void on_trap(int signal) { traps += signal == SIGTRAP; }

static int compare(const void* a, const void* b) { return strcmp(a, b); }

static unsigned long work(unsigned round) {
  static char words[400][24];
  for (int i = 0; i < 400; i++) snprintf(words[i], sizeof *words, "%Lg", 1.0L / (i * round + 3));
  qsort(words, 400, sizeof *words, compare);
  if (round % 64 == 0) mprotect((void*)guarded, 1, PROT_NONE);
  char* copy = strdup(words[round % 400]);
  const unsigned long result = strlen(copy) + *guarded + (round % 50 == 0 ? __rdtsc() : 0);
  free(copy);
  return result;
}

int main(void) {
  sigaltstack(&(stack_t){.ss_sp = other_stack, .ss_size = sizeof other_stack}, NULL);
  const struct sigaction tick = {.sa_sigaction = on_tick, .sa_flags = SA_SIGINFO | SA_ONSTACK};
  sigaction(SIGALRM, &tick, NULL);
  sigaction(SIGBUS, &tick, NULL);
  sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO}, NULL);
  guarded = mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

  // drec's steps must leave a blocked and pending SIGTRAP, and its handler, as they are.
  sigset_t only_trap;
  sigemptyset(&only_trap);
  sigaddset(&only_trap, SIGTRAP);
  signal(SIGTRAP, on_trap);
  sigprocmask(SIG_BLOCK, &only_trap, NULL);
  raise(SIGTRAP);

  const timer_t first = send_every(SIGALRM, 700000), second = send_every(SIGBUS, 1100000);
  unsigned long total = 0;
  for (unsigned round = 1; fired < 150; round++) total += work(round);
  timer_delete(first);
  timer_delete(second);

  assert(traps == 0);
  sigprocmask(SIG_UNBLOCK, &only_trap, NULL);
  assert(traps == 1);
  printf("%lx at %lx\n", total, places);
}
