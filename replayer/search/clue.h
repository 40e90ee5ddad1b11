// One value of a position that a probe can test inside the guest.
#pragma once

#include <cstdint>

#include "base/address.h"

namespace drec {

struct Clue {
  // In order of cost.
  enum class Kind : std::uint8_t {
    kRegister,  // `index` is its number.
    kWord,      // Four bytes at `address`.
    kLane,      // Four bytes of the extended registers: at `offset` in the component `index`.
    kPage,      // The low 32 bits of the hash of the page at `address`.
  };

  Kind kind = Kind::kRegister;
  std::uint32_t index = 0;
  std::uint32_t offset = 0;
  GuestAddress address{};
  std::uint64_t value = 0;

  bool operator==(const Clue&) const = default;
};

}  // namespace drec
