// Code with known answers, never run. A label real_*, slot_* or the like marks each answer.
// WITH_CFI and WITH_SIZES choose which tables describe the functions.
#ifdef WITH_CFI
#define CFI(...) __VA_ARGS__
#else
#define CFI(...)
#endif
#ifdef WITH_SIZES
#define SIZES(...) __VA_ARGS__
#else
#define SIZES(...)
#endif

.macro function name
  .p2align 4
  SIZES(.type \name, @function)
\name:
  CFI(.cfi_startproc)
.endm

.macro end name
  CFI(.cfi_endproc)
  SIZES(.size \name, . - \name)
.endm

// Code without padding, longer than a short jump reaches.
.macro filler
  .rept 48
  add %rsi, %rdi
  .endr
.endm

// Keeps the padding of one case from the calls of the next.
.macro distance
  function distance\@
  filler
  filler
  ret
  end distance\@
.endm

.macro resolver_epilogue reloaded
  mov 0x30(%rsp), %r9
  mov 0x28(%rsp), %r8
  mov 0x20(%rsp), %rdi
  mov 0x18(%rsp), %rsi
  mov 0x10(%rsp), %rdx
  mov 0x8(%rsp), \reloaded
  mov (%rsp), %rax
  mov %rbx, %rsp
  mov (%rsp), %rbx
  add $0x18, %rsp
  jmp *%r11
.endm

  .text
  .globl _start
function _start
  xor %eax, %eax
real_cpuid_first:
  cpuid
  ret
end _start

distance

function operands
  mov $0xa20f, %eax
  lea 0xa20f(%rdi), %rax
  movabs $0xc3a20fc031909090, %rdx
  mov $0xf0c70f, %ecx
  mov $7, %eax
  test %edi, %edi
  jne real_cpuid_after_branch
  ret
real_cpuid_after_branch:
  cpuid
  jmp 1f
  .byte 0x0f, 0xa2
1:
  ret
end operands

function dispatch
  jmp *%rdi
  mov $1, %eax
real_cpuid_in_case:
  cpuid
  ret
end dispatch

  // Tables as OpenSSL keeps them between its functions.
  .p2align 4
  .byte 0x0f, 0xa2, 0xc3
  .asciz "A table in the text"
  .long 0x0f3cc031, 0xa20fc031, 0, 0, 0xf0c70f, 0, 0
  .fill 40000, 1, 0  // And the next opcode lies in another piece.

distance

function unrecordable
real_unrecordable_rdrand:
  rdrand %rax
real_unrecordable_rdseed:
  rdseed %cx
real_unrecordable_rdpid:
  rdpid %rax
real_unrecordable_xbegin:
  xbegin 1f
1:
  cmpxchg16b (%rdi)
  xor %eax, %eax
real_cpuid_far:
  cpuid
  mov $0xd0010f, %eax
real_xgetbv:
  xgetbv
  ret
end unrecordable

function resolver
real_restore_xsave:
  xrstor 0x40(%rsp)
  resolver_epilogue %rcx
end resolver

function old_resolver
real_restore_fxsave:
  fxrstor 0x40(%rsp)
  resolver_epilogue %rcx
end old_resolver

function resolver_with_live_rcx
  xrstor 0x40(%rsp)
  resolver_epilogue %r10
end resolver_with_live_rcx

distance

.macro call_after name, instruction:vararg
before_\name:
  \instruction
call_\name:
  syscall
.endm

function calls
  call_after number, mov $39, %eax
  call_after stack_load, mov 8(%rsp), %r9
  call_after stack_store, mov %r11, 8(%rsp)
  call_after address, lea 0x1000(%rdi), %rsi
  call_after short, xor %eax, %eax
  call_after relative, lea calls(%rip), %rsi
  call_after heap_load, mov 0x1000(%rdi), %rsi
  call_after thread_load, mov %fs:8(%rsp), %rsi
  call_after new_stack, mov 8(%rsp), %rsp
  call_after after_call, call calls
  ret
end calls

function jumps_over_data
  jmp call_behind_data
  .byte 0xb8, 1, 2, 3, 4
call_behind_data:
  syscall
  ret
end jumps_over_data

distance

function padded
call_padded_first:
  syscall
call_padded_second:
  syscall
  ret
  end padded
slot_padded:  // Eleven bytes follow.

distance

function live_nops
  filler
call_among_live_nops:
  syscall
  test %eax, %eax
  .p2align 4  // Run on the way into a loop.
1:
  dec %edi
  jne 1b
  js 2f
  .p2align 4
  ret
2:
  .p2align 4  // A branch enters these.
  add %rsi, %rdi
  .p2align 4
  ret
  .p2align 4  // A jump table or another function may enter these, before a loop.
3:
  dec %edi
  jne 3b
  .p2align 4
  add %rsi, %rdi
end live_nops  // Runs on through the padding.

function ends_on_boundary
  .rept 5
  add %rsi, %rdi
  .endr
  ret
end ends_on_boundary

function entry_nops
  .nops 8
  filler
  ret
end entry_nops

distance

function no_return
  filler
call_before_no_return:
  syscall
  call no_return
end no_return
slot_no_return:  // Nine bytes follow.

distance

function with_table
  filler
call_near_table:
  syscall
  jmp *%rax
  .p2align 4
  filler
  ret
end with_table

  // As glibc lays out __restore_rt: the description starts in the last NOP.
  .p2align 4
  .nops 8
  .byte 0x0f, 0x1f, 0x84, 0, 0, 0, 0
  CFI(.cfi_startproc; .cfi_signal_frame)
  .byte 0
  call_after sigreturn, mov $15, %rax
  CFI(.cfi_endproc)
  ret

// Last, since without tables it makes the code around it suspect.
  .fill 4096, 1, 0xcc
function overlapping
  je call_overlapped - 2
  call_after overlapped, mov $0xc0310000, %eax
  ret
end overlapping

  .section .rodata
  xor %eax, %eax
  cpuid
  ret

  .section .note.GNU-stack, "", @progbits
