// The code that the supervisor puts into every guest, as built from preload/runtime/.
#pragma once

#include "base/address.h"
#include "base/bytes.h"

namespace drec {

// The places in the runtime that the supervisor must know. See runtime/x86_64/entry.S.
struct RuntimeLandmarks {
  GuestAddress stack_switch;    // Up to and including here, the guest's registers are untouched.
  GuestAddress frame_complete;  // From here on, the frame holds the flags too.
  GuestAddress guest_syscall;   // The instruction that issues the guest's calls, on either path.
  GuestAddress result_noted;    // From here on, the frame holds the result.
  GuestAddress own_syscall;     // The instruction that issues drec's own calls.
  GuestAddress gate_end;        // Only calls from [guest_syscall, gate_end) reach the kernel.
  GuestAddress hash_page;       // For probes. See there for how to call it.
  GuestAddress area_name;       // The name of the file that holds the runtime.
  GuestAddress issue_calls;     // Two routines for a replay, and where they stop.
  GuestAddress fork_and_sleep;
  GuestAddress routine_end;
};

// To be placed at the start of kRuntimeArea.
ByteView runtime_image();
const RuntimeLandmarks& runtime_landmarks();

// An ELF library that takes the place of the kernel's vDSO, and whose functions enter the runtime.
ByteView vdso_image();

}  // namespace drec
