# What instrumented code needs. Each object gets a copy, of which the linker keeps one, so that any
# linker command will do. See base/hash_slots.h.
#
# All modules of a process use the slots of the first that was loaded. The dynamic linker alone does
# not see to that: a program need not export them, and a library may hide its own.

  .macro drec_section name, flags, type, group
  .section \name\().\group, "\flags\()G", @\type, \group, comdat
  .endm

  .macro drec_function name, visibility
  .p2align 4
  .weak \name
  .ifnb \visibility
  .\visibility \name
  .endif
  .type \name, @function
\name:
  .cfi_startproc
  .endm

  .macro drec_end name
  .cfi_endproc
  .size \name, . - \name
  .endm

  .macro drec_push register
  push \register
  .cfi_adjust_cfa_offset 8
  .cfi_rel_offset \register, 0
  .endm

  .macro drec_pop register
  pop \register
  .cfi_adjust_cfa_offset -8
  .cfi_restore \register
  .endm

# The distance of the slots from the thread pointer.
  .macro drec_find_slots register
  mov __drec_shift(%rip), \register
  add __drec_hashes@gottpoff(%rip), \register
  .endm

# Hands %r11 in to the slots at the distance in %rax.
  .macro drec_hand_in_path
  add %fs:(%rax), %r11
  lea (%r11,%r11,4), %r11
  bswap %r11
  mov %r11, %fs:(%rax)
  .endm

  .macro drec_hand_in_edges
  add %r11, %fs:16(%rax)
  .endm

  drec_section .tbss, awT, nobits, __drec_hashes
  .p2align 3
  .weak __drec_hashes
  .type __drec_hashes, @tls_object
  .size __drec_hashes, 32
__drec_hashes:
  .zero 32

# From this module's slots to the first one's.
  drec_section .bss, aw, nobits, __drec_hashes
  .p2align 3
  .weak __drec_shift
  .hidden __drec_shift
__drec_shift:
  .zero 8

# How other modules find this one's slots.
  .section .note.drec, "aG", @note, __drec_hashes, comdat
  .p2align 2
  .long 5, 4, 1
  .asciz "drec"
  .p2align 2
  .long .Ldrec_own_slots - .

  .weak dl_iterate_phdr, dlopen

  drec_section .text, ax, progbits, __drec_hashes
.Ldrec_own_slots:
  mov __drec_hashes@gottpoff(%rip), %rax
  ret

# A callback for dl_iterate_phdr. At the first module with the note, it sets the shift, leaves the
# module's name at %rdx, and stops.
  drec_function __drec_try_module, hidden
  endbr64
  mov 16(%rdi), %r8  # dlpi_phdr
  movzwl 24(%rdi), %r9d  # dlpi_phnum
  sub $56, %r8
.Ldrec_next_segment:
  xor %eax, %eax
  add $56, %r8
  dec %r9d
  js .Ldrec_tried
  cmpl $4, (%r8)  # PT_NOTE
  jne .Ldrec_next_segment
  cmpq $4, 48(%r8)  # Notes with another alignment are laid out differently.
  jne .Ldrec_next_segment
  mov (%rdi), %rcx
  add 16(%r8), %rcx
  mov 40(%r8), %rsi
  lea -24(%rcx,%rsi), %rsi
.Ldrec_next_note:
  cmp %rsi, %rcx
  ja .Ldrec_next_segment
  cmpl $0x63657264, 12(%rcx)  # "drec"
  je .Ldrec_found_note
  mov (%rcx), %eax
  add $3, %eax
  and $-4, %eax
  add 4(%rcx), %eax
  add $3, %eax
  and $-4, %eax
  lea 12(%rcx,%rax), %rcx
  jmp .Ldrec_next_note
.Ldrec_found_note:
  movslq 20(%rcx), %rax
  lea 20(%rcx,%rax), %rax
  notrack call *%rax
  mov __drec_hashes@gottpoff(%rip), %rcx
  sub %rcx, %rax
  mov %rax, __drec_shift(%rip)
  mov 8(%rdi), %rax  # dlpi_name
  mov %rax, (%rdx)
  mov $1, %eax
.Ldrec_tried:
  ret
  drec_end __drec_try_module

# Finds the first module, and keeps it from being unloaded.
  drec_function __drec_join_first_module, hidden
  push $0
  .cfi_adjust_cfa_offset 8
  mov dl_iterate_phdr@GOTPCREL(%rip), %rax
  test %rax, %rax
  jz .Ldrec_joined
  lea __drec_try_module(%rip), %rdi
  mov %rsp, %rsi
  call *%rax
  mov (%rsp), %rdi
  mov dlopen@GOTPCREL(%rip), %rax
  test %rax, %rax
  jz .Ldrec_joined
  test %rdi, %rdi
  jz .Ldrec_joined
  cmpb $0, (%rdi)  # The program itself.
  je .Ldrec_joined
  mov $0x1005, %esi  # RTLD_NODELETE | RTLD_NOLOAD | RTLD_LAZY
  call *%rax
.Ldrec_joined:
  pop %rax
  .cfi_adjust_cfa_offset -8
  ret
  drec_end __drec_join_first_module

# These three are those of <drec/own_hash.h>.
  drec_function __drec_path_hash
  endbr64
  drec_find_slots %rax
  mov %fs:(%rax), %rax
  ret
  drec_end __drec_path_hash

  drec_function __drec_edge_hash
  endbr64
  drec_find_slots %rax
  mov %fs:16(%rax), %rax
  ret
  drec_end __drec_edge_hash

  drec_function __drec_reset_hashes
  endbr64
  drec_find_slots %rcx
  lea 8(%rcx), %rax
  mov %fs:(%rcx), %r11
  drec_hand_in_path
  mov %fs:16(%rcx), %r11
  drec_hand_in_edges
  movq $0, %fs:(%rcx)
  movq $0, %fs:16(%rcx)
  ret
  drec_end __drec_reset_hashes

  .macro drec_support_for kind, number, announcement
  drec_section .text, ax, progbits, __drec_\kind\()_hand_in

# Changes %r11 and the flags alone.
  drec_function __drec_\kind\()_hand_in, hidden
  drec_push %rax
  drec_find_slots %rax
  drec_hand_in_\kind
  drec_pop %rax
  ret
  drec_end __drec_\kind\()_hand_in

# Hands in the sum of the two words above its return address, and changes nothing else.
  drec_function __drec_\kind\()_hand_in_by_stack, hidden
  drec_push %r11
  drec_push %rax
  lahf
  seto %al
  mov 24(%rsp), %r11
  add 32(%rsp), %r11
  mov %rax, 24(%rsp)
  drec_find_slots %rax
  drec_hand_in_\kind
  mov 24(%rsp), %rax
  add $0x7f, %al  # Overflows if the flag was set.
  sahf
  drec_pop %rax
  drec_pop %r11
  ret
  drec_end __drec_\kind\()_hand_in_by_stack

  drec_function __drec_\kind\()_start, hidden
  endbr64
  drec_push %rbx
  call __drec_join_first_module
  mov $\announcement, %edi
  mov $\number, %esi
  drec_find_slots %rdx
  add $16 * \number, %rdx
  mov $157, %eax  # prctl
  syscall
  drec_pop %rbx
  ret
  drec_end __drec_\kind\()_start

  .section .init_array.00000, "awG", @init_array, __drec_\kind\()_hand_in, comdat
  .p2align 3
  .quad __drec_\kind\()_start
  .endm

