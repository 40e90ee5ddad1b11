// What the runtime's assembly and its C++ must agree on. Assembly includes this file too.
#pragma once

// Logs hold code that jumps to the entry and hashes of the site's address, and guests keep clear of
// the area, so these four are fixed for good. The area ends where AddressSanitizer's shadow begins.
#define DREC_AREA_START 0x7fe00000
#define DREC_AREA_END 0x7fff0000
#define DREC_VSYSCALL_SITE 0x7fe00078
#define DREC_ENTRY 0x7fe00080

#define DREC_SHARED_STATE 0x7fe40000  // Its first word points to the running task's frame.

// `syscall` leaves the flags in r11, some of them undefined. Every path leaves this instead.
#define DREC_R11_AFTER_CALL 0x246

// Offsets in a CallFrame.
#define DREC_FRAME_RAX 0
#define DREC_FRAME_RDI 8
#define DREC_FRAME_RSI 16
#define DREC_FRAME_RDX 24
#define DREC_FRAME_R10 32
#define DREC_FRAME_R8 40
#define DREC_FRAME_R9 48
#define DREC_FRAME_RBX 56
#define DREC_FRAME_RBP 64
#define DREC_FRAME_R12 72
#define DREC_FRAME_R13 80
#define DREC_FRAME_R14 88
#define DREC_FRAME_R15 96
#define DREC_FRAME_RSP 104
#define DREC_FRAME_RIP 112
#define DREC_FRAME_CALLED 120
#define DREC_FRAME_RESULT 128
