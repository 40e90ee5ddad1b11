// what: hot mmap and brk calls, and mappings over code that has been patched, in a program that
//       runs three times: the later runs get their patches before the first call.
#define _GNU_SOURCE
#include <assert.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

extern char __executable_start[];

long process_id(void);
__asm__(
    ".text\n"
    ".p2align 4\n"
    "process_id: .cfi_startproc\n"
    "  mov $39, %eax; syscall; ret\n"
    ".cfi_endproc\n");

static void map_over_patched_copy(int program, size_t size) {
  char* room = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  assert(mmap(room, size, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED, program, 0) == room);
  long (*copy)(void) = (long (*)(void))(room + ((char*)process_id - __executable_start));
  for (int call = 0; call < 30; ++call) assert(copy() == getpid());

  const int anonymous = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED;
  assert(mmap(room, size, PROT_READ | PROT_WRITE, anonymous, -1, 0) == room);
  assert(mprotect(room, size, PROT_READ) == 0);  // A forgotten patch would be undone here.
  for (size_t at = 0; at < size; ++at) assert(room[at] == 0);
}

int main(int count, char** arguments) {
  const int program = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
  struct stat status;
  assert(fstat(program, &status) == 0);
  for (int round = 0; round < 12; ++round) {
    map_over_patched_copy(program, (size_t)status.st_size);
    memset(sbrk(5000), round, 5000);
    assert(mmap(NULL, 0, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED);
  }
  printf("%ld %p\n", process_id(), sbrk(0));
  fflush(stdout);
  if (count == 3) return 0;
  execl("/proc/self/exe", arguments[0], "again", count == 2 ? "last" : NULL, NULL);
  return 1;
}
