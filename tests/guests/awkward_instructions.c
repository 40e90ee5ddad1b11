// what: instructions that behave differently once moved or stepped, and code that reads itself.
#include <assert.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <x86intrin.h>

// AMD's processors lose the address of the last x87 instruction at any stop.
int keeps_x87_pointer;

static uint64_t seen[16];
static unsigned char x87_state[32], bytes[300];
static __thread uint64_t (*through_thread)(void);

void awkward(uint64_t* seen, void* x87_state, void* bytes);
extern const unsigned char awkward_end[];
__asm__(
    ".text\n"
    "awkward: mov %rdi, %r8\n"
    "  mov $5, %ecx; xor %eax, %eax\n"
    "1: add %rcx, %rax; loop 1b; jrcxz 2f; ud2\n"
    "2: mov $9, %ecx\n"
    "3: cmp $4, %ecx; loopne 3b; add %rcx, %rax; mov %rax, (%r8)\n"
    // The flags cross a backward jump, a call and a return.
    "  jmp 5f\n"
    "4: push %rax; call 6f; pushf; popq 8(%r8); jmp 7f\n"
    "5: cmp %eax, %eax; stc; jmp 4b\n"
    "6: mov (%rsp), %rax; mov %rax, 16(%r8); ret $8\n"
    "7: mov keeps_x87_pointer(%rip), %ecx; jrcxz 9f; fld1; fstp %st(0)\n"
    "9: fnstenv (%rsi); fldenv (%rsi)\n"
    "  lea 200(%rdx), %rdi; mov $100, %ecx; std; rep stosb; cld\n"
    "  mov %rdx, %rdi; mov $300, %ecx; repne scasb; mov %rcx, 24(%r8)\n"
    "  mov $39, %eax; syscall; mov %r11, 32(%r8); mov %rcx, 40(%r8)\n"
    "  .byte 0x67; call 8f; lea 8f(%rip), %rax; notrack jmp *%rax\n"
    "8: rep ret\n"
    "awkward_end:\n");

__attribute__((noinline)) static uint64_t sum_of_own_code(void) {
  uint64_t sum = 0;
  for (const volatile unsigned char* at = (void*)awkward; at < awkward_end; at++) {
    sum = sum * 31 + *at;
  }
  return sum;
}

// Its operand lies out of reach of anything that is near the code.
static uint64_t run_generated_code(void) {
  const size_t distance = 0x7f000000;
  unsigned char* code = mmap(NULL, distance + 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  assert(mprotect(code, 4096, PROT_READ | PROT_WRITE | PROT_EXEC) == 0);
  assert(mprotect(code + distance, 4096, PROT_READ | PROT_WRITE) == 0);
  static const unsigned char model[] = {
      0xfe, 0x05, 1,    0,    0,    0,           // incb 1(%rip)
      0xbe, 0,    0,    0,    0,                 // mov $0, %esi
      0x48, 0x01, 0x35, 0xee, 0xff, 0xff, 0x7e,  // add %rsi, distance
      0x48, 0x8b, 0x05, 0xe7, 0xff, 0xff, 0x7e,  // mov distance, %rax
      0xc3};
  memcpy(code, model, sizeof model);
  uint64_t sum = 0;
  for (int round = 0; round < 4; round++) sum = ((uint64_t(*)(void))code)();
  assert(sum == 1 + 2 + 3 + 4 && munmap(code, distance + 4096) == 0);
  return sum;
}

int main(void) {
  dprintf(1, "%p %p\n", (void*)awkward, (void*)awkward_end);
  keeps_x87_pointer = !__builtin_cpu_is("amd");
  through_thread = sum_of_own_code;
  for (int round = 0; round < 8; round++) {
    awkward(seen, x87_state, bytes);
    __asm__ volatile("" : "+m"(through_thread));
    seen[6] += through_thread() + __rdtsc();
  }
  seen[7] = run_generated_code();
  memcpy(&seen[8], x87_state + 12, 4);  // The address of the last x87 instruction.
  for (int index = 0; index < 9; index++) printf("%lx\n", seen[index]);
}
