// The way from a patched call site into the runtime and back.
//
// A site jumps here with the registers of a `syscall`, and its return address in rcx. It gets back
// what `syscall` would leave: the result in rax, rcx and r11 changed, and all else as it was.

#include <asm/unistd.h>

#include "preload/x86_64/entry_layout.h"

#define DIRECTION_FLAG 0x400

// The values of Next.
#define NEXT_RETURN 1
#define NEXT_ISSUE_CALL 2

// From the frame in r11.
  .macro load_arguments
  mov DREC_FRAME_RDI(%r11), %rdi
  mov DREC_FRAME_RSI(%r11), %rsi
  mov DREC_FRAME_RDX(%r11), %rdx
  mov DREC_FRAME_R10(%r11), %r10
  mov DREC_FRAME_R8(%r11), %r8
  mov DREC_FRAME_R9(%r11), %r9
  .endm

  .section .text.entry, "ax"

// The image starts with its RuntimeLandmarks.
  .quad stack_switch, frame_complete, guest_syscall, result_noted, own_syscall, gate_end, hash_page
  .quad area_name, issue_calls, fork_and_sleep, routine_end

// A patched call site, as in the vDSO. Calls into the kernel's vsyscall page are led here.
  .org DREC_VSYSCALL_SITE - DREC_AREA_START
  jmp 2f
1:
  ret
2:
  mov $1b, %ecx

  .org DREC_ENTRY - DREC_AREA_START
  .globl drec_entry
drec_entry:
  mov DREC_SHARED_STATE, %r11
  mov %rax, DREC_FRAME_RAX(%r11)
  mov %rdi, DREC_FRAME_RDI(%r11)
  mov %rsi, DREC_FRAME_RSI(%r11)
  mov %rdx, DREC_FRAME_RDX(%r11)
  mov %r10, DREC_FRAME_R10(%r11)
  mov %r8, DREC_FRAME_R8(%r11)
  mov %r9, DREC_FRAME_R9(%r11)
  mov %rbx, DREC_FRAME_RBX(%r11)
  mov %rbp, DREC_FRAME_RBP(%r11)
  mov %r12, DREC_FRAME_R12(%r11)
  mov %r13, DREC_FRAME_R13(%r11)
  mov %r14, DREC_FRAME_R14(%r11)
  mov %r15, DREC_FRAME_R15(%r11)
  mov %rsp, DREC_FRAME_RSP(%r11)
  mov %rcx, DREC_FRAME_RIP(%r11)
  movq $0, DREC_FRAME_CALLED(%r11)
stack_switch:
  mov %r11, %rsp
  pushfq
frame_complete:
  testl $DIRECTION_FLAG, (%rsp)
  jz 1f
  cld
1:
  push %r11  // Aligns the stack.
  mov %r11, %rdi
  call drec_before_call
  cmp $NEXT_ISSUE_CALL, %al
  jne finished

// Inline, because on many CPUs each `ret` across a system call is mispredicted.
  mov (%rsp), %r11
  mov DREC_FRAME_RAX(%r11), %rax
  load_arguments
  jmp guest_syscall
call_issued:
  call drec_after_call

finished:
  cmp $NEXT_RETURN, %al
  jne leave_to_supervisor
  pop %r11
  pop %rax
  test $DIRECTION_FLAG, %eax
  jz 1f
  std
1:
  // popfq is slow. Doubling a byte overflows if its top bit alone is set; sahf sets the other five.
  mov %ah, %cl
  and $8, %cl
  shl $4, %cl
  add %cl, %cl
  mov %al, %ah
  sahf
  mov DREC_FRAME_RESULT(%r11), %rax
  load_arguments
  mov DREC_FRAME_RIP(%r11), %rcx
  mov DREC_FRAME_RSP(%r11), %rsp
  mov $DREC_R11_AFTER_CALL, %r11d
  jmp *%rcx

// Outside the gate, so it stops the task. The supervisor goes on from the frame.
leave_to_supervisor:
  syscall
  ud2

// The gate.
guest_syscall:
  syscall
  mov (%rsp), %rdi
  mov %rax, DREC_FRAME_RESULT(%rdi)
  movq $1, DREC_FRAME_CALLED(%rdi)
result_noted:
  jmp call_issued

// int64_t drec_issue_own_call(uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint32_t number)
  .globl drec_issue_own_call
drec_issue_own_call:
  mov %r8d, %eax
  mov %rcx, %r10
own_syscall:
  syscall
  ret
gate_end:

// Called on the runtime's stack with a page's address in rax. Leaves the low half of its hash there,
// and changes nothing else.
hash_page:
  pushfq
  cld
  .irp register, rcx, rdx, rsi, rdi, r8, r9, r10, r11
  push %\register
  .endr
  mov %rax, %rdi
  call drec_hash_page
  .irp register, r11, r10, r9, r8, rdi, rsi, rdx, rcx
  pop %\register
  .endr
  popfq
  ret

// Routines for a replay's host process. They take rbx and rbp, use no stack, and end in a trap with
// the result of their last call in rax.

#define MAX_ERRNO 4095
#define LISTED_CALL_SIZE 64

// rbx points to a list of rbp calls: number, six arguments, and an error that does no harm. At any
// other error it ends early, and rbp counts that call and those after it.
issue_calls:
  mov (%rbx), %rax
  mov 8(%rbx), %rdi
  mov 16(%rbx), %rsi
  mov 24(%rbx), %rdx
  mov 32(%rbx), %r10
  mov 40(%rbx), %r8
  mov 48(%rbx), %r9
  syscall
  cmp 56(%rbx), %rax
  je 1f
  cmp $-MAX_ERRNO, %rax
  jae end_routine
1:
  add $LISTED_CALL_SIZE, %rbx
  dec %rbp
  jnz issue_calls
end_routine:
  int3
routine_end:
  ud2

#define CLONE_PARENT 0x8000
#define PR_SET_PDEATHSIG 1
#define SIGKILL 9

// The copy is drec's child, whose pid is in rbx. It is not traced, so that any thread can seize it.
fork_and_sleep:
  mov $__NR_clone, %eax
  mov $CLONE_PARENT, %edi
  xor %esi, %esi
  syscall
  test %rax, %rax
  jnz end_routine
  mov $__NR_prctl, %eax
  mov $PR_SET_PDEATHSIG, %edi
  mov $SIGKILL, %esi
  syscall
1:
  mov $__NR_getppid, %eax
  syscall
  cmp %rbx, %rax  // drec may have died before the prctl.
  mov $__NR_pause, %eax
  je 2f
  mov $__NR_exit, %eax
2:
  syscall
  jmp 1b

area_name:
  .asciz "drec"

  .section .note.GNU-stack, "", @progbits
