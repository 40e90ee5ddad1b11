// what: a hot call keeps the flags, the red zone and the vector registers, needs no stack, and
//       leaves its return address in rcx.
#include <assert.h>
#include <stdio.h>
#include <sys/syscall.h>

struct after {
  unsigned long flags, rcx, site, red_zone, vector, random;
};

// Calls getrandom with the flags given, twice: the second time with no stack at all.
void call(struct after* out, unsigned long flags);
__asm__(
    ".text\n"
    ".p2align 4\n"
    "call: .cfi_startproc\n"
    "  mov %rdi, %r8; lea 40(%rdi), %rdi\n"
    "  push %rsi; popfq\n"
    "  movq %rsi, %xmm0; mov %rsi, -8(%rsp); mov $8, %esi; mov $0, %edx\n"
    "  mov $318, %eax; syscall\n"
    "  mov %rsp, %r9; mov $0, %esp\n"
    "  mov $318, %eax; syscall\n"
    "1: mov %r9, %rsp\n"
    "  mov %rcx, 8(%r8); lea 1b(%rip), %rcx; mov %rcx, 16(%r8)\n"
    "  mov -8(%rsp), %rcx; mov %rcx, 24(%r8); movq %xmm0, 32(%r8)\n"
    "  pushfq; popq (%r8); cld; ret\n"
    ".cfi_endproc\n");

int main(void) {
  const unsigned long settable = 0xcd5;  // The six arithmetic flags, and the direction.
  struct after after = {0};
  for (int i = 0; i < 1000; i++) {
    const unsigned long flags = after.random & settable;
    call(&after, flags);
    assert((after.flags & settable) == flags && after.rcx == after.site);
    assert(after.red_zone == flags && after.vector == flags);
  }
  printf("%lx\n", after.random);
}
