// What each stub of a SiteTrace calls. It is copied into the guest, and changes no register or flag.
//
// Above its return address lie the site's number, its tally, and then the TraceState.

  .section .rodata
  .globl drec_trace_routine, drec_trace_routine_end
  .hidden drec_trace_routine, drec_trace_routine_end
drec_trace_routine:
  push %rax
  push %rcx
  push %rdx
  mov 64(%rsp), %rdx  // slots
  mov (%rdx), %rax
  .irp word, 8, 16, 24
  mov \word(%rdx), %rcx
  lea (%rax,%rcx), %rax
  .endr
  mov 56(%rsp), %rcx  // next_pass
  mov %rax, (%rcx)    // Faults if the buffer is full.
  mov 40(%rsp), %rax
  mov %rax, 8(%rcx)
  mov 32(%rsp), %rax
  mov %rax, 16(%rcx)
  lea 24(%rcx), %rcx
  mov %rcx, 56(%rsp)
  pop %rdx
  pop %rcx
  pop %rax
  ret
drec_trace_routine_end:

  .section .note.GNU-stack, "", @progbits
