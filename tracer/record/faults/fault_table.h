// Which call can have which fault.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "syscalls/call.h"

namespace drec {

struct FaultRule {
  // Of a call with a descriptor, the kind of its file rules faults out. Only a disk gives errors.
  enum class Use : std::uint8_t { kNoDescriptor, kReads, kWrites };

  // Which handlers of signals make it fail with EINTR.
  enum class Interrupted : std::uint8_t { kNever, kUnlessRestarting, kByAnyHandler };

  // Bits of an argument that rule the call out, or in.
  struct Test {
    std::uint8_t argument = 0;
    std::uint64_t mask = 0;
    std::uint64_t value = 0;

    constexpr bool passes(const Call& call) const { return (call.args[argument] & mask) == value; }
  };

  std::uint32_t number = 0;
  Use use = Use::kNoDescriptor;
  Interrupted interrupted = Interrupted::kNever;
  std::array<int, 2> errors{};  // The unused ones are 0.
  bool can_be_short = false;
  Test only_if{};
};

// A call has the faults of each rule that it passes.
std::span<const FaultRule> fault_rules();

}  // namespace drec
