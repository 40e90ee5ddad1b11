// Takes the place of the kernel's vDSO, which reads the clock where drec cannot see it. Each
// function is a call site that is patched from the start. It offers no getrandom, whose state the
// kernel would change unseen.

#include <asm/unistd.h>

#include "preload/x86_64/entry_layout.h"

  .macro function name
  .balign 32
  .globl __vdso_\name
  .weak \name
  .type __vdso_\name, @function
  .type \name, @function
__vdso_\name:
\name:
  .cfi_startproc
  mov $(number_of_\name), %eax
  jmp 2f  // As long as a `syscall`, so that restarting a call lands here.
1:
  ret
2:
  lea 1b(%rip), %rcx
  mov $DREC_ENTRY, %r11d
  jmp *%r11
  .cfi_endproc
  .size __vdso_\name, . - __vdso_\name
  .size \name, . - \name
  .endm

  .set number_of_gettimeofday, __NR_gettimeofday
  .set number_of_time, __NR_time
  .set number_of_getcpu, __NR_getcpu
  .set number_of_clock_gettime, __NR_clock_gettime
  .set number_of_clock_getres, __NR_clock_getres

  .text
  function gettimeofday
  function time
  function getcpu
  function clock_gettime
  function clock_getres

  .section .note.GNU-stack, "", @progbits
