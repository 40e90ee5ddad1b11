// One physical frame of a stack that is being unwound.
#pragma once

#include <optional>

#include "base/address.h"
#include "base/memory_reader.h"
#include "replayer/inspect/x86_64/frame_registers.h"

namespace drec {

struct Frame {
  FrameRegisters registers{};
  bool interrupted = false;  // It stopped at ip(), which otherwise is a return address.

  GuestAddress ip() const { return GuestAddress{registers[kInstructionPointer]}; }
  GuestAddress sp() const { return GuestAddress{registers[kStackPointer]}; }
  GuestAddress fp() const { return GuestAddress{registers[kFramePointer]}; }
};

template <typename T>
std::optional<T> read_value(const MemoryReader& memory, GuestAddress address) {
  T value{};
  if (memory.read_some(address, mutable_bytes_of(value)) != sizeof value) return std::nullopt;
  return value;
}

}  // namespace drec
