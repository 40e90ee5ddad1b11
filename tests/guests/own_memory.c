// what: memory changes behind the program's back: by /proc/self/mem, process_vm_writev, MADV_FREE,
//       and a call that writes to a page it may not read. The program also hides from tracers.
#define _GNU_SOURCE
#include <assert.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

int main(void) {
  static volatile char target[64];
  char line[32];
  assert(read(0, line, 32) == 32);
  int memory = open("/proc/self/mem", O_RDWR);
  for (int i = 0; i < 10; i++) assert(pwrite(memory, line + i, 1, (off_t)(target + i)) == 1);
  struct iovec from = {line, 20}, to[] = {{(char*)target + 10, 5}, {(char*)target + 15, 30}};
  assert(process_vm_writev(getpid(), &from, 1, to, 2, 0) == 20);
  printf("%s\n", (char*)target);

  assert(prctl(PR_SET_DUMPABLE, 0) == 0 && prctl(PR_GET_DUMPABLE) == 0);
  char* map = mmap(NULL, 3 * 4096, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  assert(read(0, map + 4090, 20) == 20);
  printf("%s\n", map + 4090);
  assert(madvise(map, 4096, MADV_FREE) == 0 && madvise(map, 4096, MADV_PAGEOUT) <= 0);
  printf("%d\n", map[4090]);

  // It changes the first page, and then fails at the hole.
  assert(munmap(map + 4096, 4096) == 0 && mprotect(map, 3 * 4096, PROT_NONE) == -1);
  assert(mprotect(map, 4096, PROT_READ) == 0);
  map[2 * 4096] = 1;

  // The kernel overlooks that it cannot write the time left.
  static const struct timespec constant = {.tv_nsec = 1000};
  int ends[2];
  assert(pipe(ends) == 0);
  for (int i = 0; i < 20; i++) {
    fd_set set;
    FD_ZERO(&set);
    FD_SET(ends[0], &set);
    assert(syscall(SYS_pselect6, ends[0] + 1, &set, NULL, NULL, &constant, NULL) == 0);
  }
}
