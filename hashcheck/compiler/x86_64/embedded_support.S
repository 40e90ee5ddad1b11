// Makes support.s part of the library, as text.

  .section .rodata
  .globl drec_hash_support
  .hidden drec_hash_support
drec_hash_support:
  .incbin "support.s"
  .byte 0

  .section .note.GNU-stack, "", @progbits
