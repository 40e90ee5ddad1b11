// what: timer signals land in the middle of one long `rep movsb`, which then resumes.
#define _GNU_SOURCE
#include <assert.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { SIZE = 8 << 20 };
static char source[SIZE], target[SIZE];
static volatile long fired, bytes_left;

static void on_alarm(int signal, siginfo_t* info, void* context) {
  bytes_left = ((ucontext_t*)context)->uc_mcontext.gregs[REG_RCX];
  fired = 1;
}

int main(void) {
  sigaction(SIGALRM, &(struct sigaction){.sa_sigaction = on_alarm, .sa_flags = SA_SIGINFO}, NULL);
  for (int round = 1; round <= 6; round++) {
    int copies = 0;
    memset(source, round, SIZE);
    fired = 0;
    ualarm(1500, 0);
    do {
      char *from = source, *to = target;
      long count = SIZE;
      __asm__ volatile("rep movsb" : "+S"(from), "+D"(to), "+c"(count) : : "memory");
      copies++;
    } while (!fired);
    assert(memcmp(source, target, SIZE) == 0);
    printf("copy %d interrupted with %ld bytes left\n", copies, bytes_left);
  }
}
