/* One flat, read-only image at a fixed address. DREC_AREA_START and DREC_SHARED_STATE are given on
   the command line. */
ENTRY(drec_entry)
SECTIONS {
  . = DREC_AREA_START;
  .text : { KEEP(*(.text.entry)) *(.text .text.*) *(.rodata .rodata.*) }
  ASSERT(. <= DREC_SHARED_STATE, "the runtime has outgrown its pages")
  .data : { *(.data .data.* .bss .bss.* .init_array) }
  ASSERT(SIZEOF(.data) == 0, "the runtime keeps its variables in SharedState")
  /DISCARD/ : { *(.eh_frame .note.* .comment) }
}
