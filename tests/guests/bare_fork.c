// what: without libc: a child shares memory with its parent, executes anew, and writes to a pipe.
// build: cc -O2 -static -nostdlib -fno-stack-protector -Wl,--build-id=none
// exit: 7
#include <linux/mman.h>

#include "bare.h"

enum { kPipe = 9 };

// Often enough for its call to be patched.
__attribute__((noinline)) static unsigned long draw(void) {
  unsigned char byte = 0;
  call(__NR_getrandom, (long)&byte, 1, 0, 0);
  return byte;
}

static int send_number(void) {
  unsigned long number = 0;
  for (int i = 0; i < 32; i++) number = number * 31 + draw();
  show("sent", number);
  call(__NR_write, kPipe, (long)&number, sizeof number, 0);
  return 7;
}

int run(int word_count) {
  if (word_count > 1) return send_number();
  volatile unsigned long* shared =
      (void*)call(__NR_mmap, 0, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS);
  int ends[2] = {0, 0};
  call(__NR_pipe, (long)ends, 0, 0, 0);
  if (call(__NR_fork, 0, 0, 0, 0) == 0) {
    shared[0] = call(__NR_getpid, 0, 0, 0, 0);
    call(__NR_dup2, ends[1], kPipe, 0, 0);
    const char* words[] = {"bare_fork", "again", 0};
    return (int)call(__NR_execve, (long)"/proc/self/exe", (long)words, 0, 0);
  }
  while (shared[0] == 0) shared[1]++;
  unsigned long number = 0;
  int status = 0;
  call(__NR_read, ends[0], (long)&number, sizeof number, 0);
  call(__NR_wait4, -1, (long)&status, 0, 0);
  show("received", number);
  show("child", shared[0]);
  show("spins", shared[1]);
  return status >> 8;
}
