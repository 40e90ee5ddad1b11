// what: a program rewrites its own hot call site, loads and unloads a library, and claims the
//       addresses where drec keeps its stubs and its runtime.
#define _GNU_SOURCE
#include <assert.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

long own_call(void);
extern char __executable_start[];
__asm__(
    ".text\n"
    ".p2align 4\n"
    "own_call: .cfi_startproc\n"
    "  mov $39, %eax; syscall; ret\n"
    ".cfi_endproc\n");

static void run_hot(long expected) {
  for (int i = 0; i < 50; i++) assert(own_call() == expected);
}

int main(void) {
  run_hot(getpid());
  unsigned char* code = (unsigned char*)own_call;
  void* page = (void*)((unsigned long)code & -4096UL);
  assert(mprotect(page, 4096, PROT_READ | PROT_WRITE | PROT_EXEC) == 0);
  assert(code[0] == 0xb8 && code[1] == SYS_getpid);
  code[1] = SYS_getppid;
  assert(mprotect(page, 4096, PROT_READ | PROT_EXEC) == 0);
  run_hot(getppid());
  assert(mprotect(page, 4096, PROT_READ | PROT_WRITE | PROT_EXEC) == 0);
  code[1] = SYS_getpid;
  assert(mprotect(page, 4096, PROT_READ | PROT_EXEC) == 0);
  run_hot(getpid());

  const unsigned char other[] = {0xb8, SYS_getppid, 0, 0, 0};
  assert(pwrite(open("/proc/self/mem", O_RDWR), other, 5, (off_t)code) == 5);
  assert(mprotect(page, 4096, PROT_READ | PROT_WRITE | PROT_EXEC) == 0 && code[1] == SYS_getppid);
  code[1] = SYS_getpid;
  assert(mprotect(page, 4096, PROT_READ | PROT_EXEC) == 0);
  run_hot(getpid());

  const size_t size = 16 << 20;
  char* volatile below = __executable_start - size;
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE;
  assert(mmap(below, size, PROT_READ | PROT_WRITE, flags, -1, 0) == below);
  memset(below, 0xcc, size);
  run_hot(getpid());
  assert(munmap(below - size, 2 * size) == 0);
  run_hot(getpid());

  char* low = mmap((void*)0x70000000, 4096, PROT_READ, flags, -1, 0);
  assert(low != MAP_FAILED && munmap(low, 0x20000000) == 0 && msync(low, 4096, 0) == -1);
  run_hot(getpid());

  for (int i = 0; i < 5; i++) {
    void* library = dlopen("libm.so.6", RTLD_LAZY);
    double (*cosine)(double) = (double (*)(double))dlsym(library, "cos");
    printf("%p %f\n", (void*)cosine, cosine(getpid()));
    assert(dlclose(library) == 0);
  }
}
