// What translated code keeps for itself. It lies in the runtime's area, which no digest covers, and
// which an instruction can address without a register.
#pragma once

#include <array>
#include <cstdint>

#include "tracer/control/guest_runtime.h"

namespace drec {

// With a single one, each tick would wait for the one before it to pass through memory.
using TickCounters = std::array<std::uint64_t, 8>;

constexpr std::size_t counter_of(GuestAddress instruction) {
  const std::uint64_t bits = instruction.value();
  return (bits ^ bits >> 3 ^ bits >> 6) % std::tuple_size_v<TickCounters>;
}

struct RunState {
  std::array<std::uint64_t, 16> saved;  // The guest's registers that are borrowed, by number.
  TickCounters ticks_left;
  std::uint32_t jumper;              // The index of the instruction that last looked up a target.
  std::uint64_t site_rcx, site_r11;  // What a call has overwritten.
  std::uint64_t fs_base, gs_base;
  std::uint64_t accessed;  // The address that is being checked against the watchpoints.
  std::array<std::uint64_t, 32> filter_scratch;
  std::array<std::uint64_t, 8> stack;
};

inline constexpr GuestAddress kRunState = kRuntimeArea.end() - kPageSize;
static_assert(kRuntimeCode.end() + sizeof(SharedState) <= kRunState);

inline RunState& run_state_of(const GuestRuntime& runtime) {
  auto* shared = reinterpret_cast<std::uint8_t*>(&runtime.shared());
  return *reinterpret_cast<RunState*>(shared + (kRunState - kRuntimeCode.end()));
}

// What all translated code reads. It lies below 2 GiB, at the start of the code cache.
struct CacheTables {
  static constexpr std::size_t kEntries = 1 << 16;  // Both go by the low bits of an address.

  // The first of a chain of landings, which ends at `no_landing`.
  std::array<std::uint64_t, kEntries> landings;
  // Nonzero where an access that starts there may touch a watchpoint.
  std::array<std::uint8_t, kEntries> near_watchpoint;
  std::uint64_t watch_test_address;
  std::array<std::uint8_t, 8> no_landing;
  std::array<std::uint8_t, 2 * kPageSize - 16> watch_test;
};
static_assert(sizeof(CacheTables) % kPageSize == 0);

// The runtime's own code runs translated too, but takes no time.
constexpr bool is_in_runtime(GuestAddress ip) {
  return Range::between(kRuntimeEntry, kRuntimeCode.end()).contains(ip);
}

}  // namespace drec
