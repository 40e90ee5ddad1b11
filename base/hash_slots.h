// Where a program that `drec cc` built keeps its execution hashes. Programs outlive the drec that
// built them, so none of this may change. Compiles freestanding.
#pragma once

#include <array>
#include <cstdint>

namespace drec {

struct HashSlot {
  std::uint64_t current = 0;
  std::uint64_t before_reset = 0;  // All that resets have taken from `current`.
  bool operator==(const HashSlot&) const = default;
};

enum class SlotKind : std::uint8_t { kPath, kEdges };
inline constexpr std::array<SlotKind, 2> kSlotKinds{SlotKind::kPath, SlotKind::kEdges};

constexpr const char* name_of(SlotKind kind) { return kind == SlotKind::kPath ? "path" : "edges"; }

template <typename T>
using BySlotKind = std::array<T, kSlotKinds.size()>;

// Each thread has these, at one distance from its thread pointer.
using HashSlots = BySlotKind<HashSlot>;

// As it starts, each module calls prctl(kAnnounceSlot, kind, that slot's distance). The kernel
// answers EINVAL.
inline constexpr int kAnnounceSlot = 0x64726563;  // "drec"

}  // namespace drec
