// A thread's registers as gdb sees them: numbered, and each a string of bytes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "base/bytes.h"
#include "base/x86_64/extended_registers.h"
#include "base/x86_64/registers.h"

namespace drec::gdb {

// The XML that gives gdb their names, types and numbers. They are those of this CPU.
std::string describe_registers();
std::size_t count_registers();

// The first so many are those that gdb assumes if it was built without XML.
inline constexpr std::size_t kAssumedRegisters = 60;
// The first so many are those that unwinding a stack needs. Each is a whole word.
inline constexpr std::size_t kFrameRegisters = 17;

// Nothing unless the number names one of `registers`.
std::optional<std::uint64_t> general_register(const Registers& registers, std::uint64_t number);

struct RegisterFile {
  Registers general{};
  ExtendedRegisters extended{};

  // Empty if there is no such register.
  Bytes get(std::uint64_t number) const;
  // False if there is none of that number and size.
  bool set(std::uint64_t number, ByteView bytes);
};

}  // namespace drec::gdb
