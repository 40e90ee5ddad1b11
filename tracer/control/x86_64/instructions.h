// The machine code that drec writes into guests.
#pragma once

#include <cstdint>

#include "base/address.h"
#include "base/bytes.h"
#include "tracer/control/code/x86_64/instruction.h"

namespace drec {

inline constexpr std::uint64_t kMaxStubSize = 32;

// Of a jump, or of an operand that is relative to the ip. With room to spare.
constexpr bool within_reach(GuestAddress a, GuestAddress b) {
  return (a < b ? b - a : a - b) < 0x7000'0000;
}

Bytes call_instruction();

// Each is to be placed at `from`. The short one takes two bytes, as a call does.
Bytes jump(GuestAddress from, GuestAddress to);
Bytes padded_jump(GuestAddress from, GuestAddress to, std::size_t size);
Bytes short_jump(GuestAddress from, GuestAddress to);

// To be placed at `stub`: runs `displaced`, makes a call through the runtime, and continues at
// `return_address`.
Bytes call_stub(GuestAddress stub, ByteView displaced, GuestAddress return_address);

// To be placed at `stub`: runs the instruction with which the loader's lazy binding restores the
// vector registers, then clears their save area. The CPU leaves bytes there that can differ between
// two runs, and the memory digest would see them. It also clears the return address of the
// resolver's call, so that one on the stack means a binding under way.
Bytes resolver_stub(GuestAddress stub, ByteView restore, GuestAddress return_address);

}  // namespace drec
