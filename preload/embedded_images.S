// Makes the built runtime and vDSO part of the library, so that drec is one file.

  .macro symbol name
  .globl \name
  .hidden \name
\name:
  .endm

  .section .rodata
  .balign 16
  symbol drec_runtime_landmarks
  symbol drec_runtime_start
  .incbin "runtime.bin"
  symbol drec_runtime_end

  symbol drec_vdso_start
  .incbin "vdso.so"
  symbol drec_vdso_end

  .section .note.GNU-stack, "", @progbits
