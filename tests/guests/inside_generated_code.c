// what: a timer interrupts a counting loop made at run time, and rewritten between rounds.
#include <assert.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static volatile int fired;

static void on_alarm(int signal) { fired = signal; }

int main(void) {
  // xor %eax,%eax; 1: add $step,%rax; cmpl $0,(%rdi); je 1b; ret
  unsigned char code[] = {0x31, 0xc0, 0x48, 0x83, 0xc0, 0, 0x83, 0x3f, 0x00, 0x74, 0xf7, 0xc3};
  void* page =
      mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  assert(page != MAP_FAILED);
  long (*count)(volatile int*) = page;
  signal(SIGALRM, on_alarm);
  for (int step = 3; step < 15; step += 2) {
    code[5] = step;
    memcpy(page, code, sizeof code);
    fired = 0;
    ualarm(2000, 0);
    long total = count(&fired);
    assert(total % step == 0);
    printf("%ld steps of %d\n", total / step, step);
  }
}
