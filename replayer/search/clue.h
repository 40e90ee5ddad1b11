// One value of a position that a probe can test inside the guest.
#pragma once

#include <cstdint>
#include <vector>

#include "base/address.h"
#include "drec/result.h"

namespace drec {

inline constexpr std::size_t kMostClues = 128;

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

// What tests clues at an anchor. Both calls come while the task stands there.
class ClueFilter {
 public:
  virtual ~ClueFilter() = default;

  // False if it has the clue already, or cannot test it.
  virtual bool add_clue(const Clue& clue) = 0;
  // Takes its traces out of the guest's memory until the next run.
  virtual Result<> lift() { return {}; }
};

// Keeps `clues` in the order in which to test them. False if they have it, or no room.
bool insert_clue(std::vector<Clue>& clues, const Clue& clue);

}  // namespace drec
