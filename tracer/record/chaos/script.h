// All that chaos does to one run, in terms that hold for another run of the same command.
#pragma once

#include <array>
#include <bitset>
#include <compare>
#include <cstdint>
#include <optional>
#include <vector>

#include "tracer/record/clocks/time_values.h"
#include "tracer/record/perturb/task_sight.h"

namespace drec {

// A run looks for pauses in some of these.
enum class Family : std::uint8_t {
  kCalls,     // Births, and both sides of a system call.
  kLocks,     // Functions that synchronise, and atomic instructions.
  kCode,      // Calls, loads and stores.
  kSwitches,  // Wherever a slice has ended.
  // Behind a reading of a clock. An interpreter's many readings of the second kind would drown the
  // first.
  kDates,
  kStopwatches,
};

constexpr bool is_of_clocks(Family family) {
  return family == Family::kDates || family == Family::kStopwatches;
}

inline constexpr std::size_t kFamilies = 6;
using Families = std::bitset<kFamilies>;

template <typename T>
struct PerFamily : std::array<T, kFamilies> {
  T& of(Family family) { return this->at(static_cast<std::size_t>(family)); }
  const T& of(Family family) const { return this->at(static_cast<std::size_t>(family)); }
};

// Where a task can be, whatever the addresses are.
struct PauseSite {
  enum class Kind : std::uint8_t {
    kBirth,
    kSwitch,
    kBeforeCall,
    kAfterCall,
    kFunction,
    kInstruction,
  };

  Kind kind = Kind::kBirth;
  std::uint64_t file = 0;     // Stands for its name and size.
  std::uint64_t offset = 0;   // In the file, or the number of a call.
  std::uint64_t context = 0;  // Tells callers apart.

  auto operator<=>(const PauseSite&) const = default;
};

struct Point {
  TaskPath task{};
  PauseSite site;
  std::uint32_t pass = 0;  // From 1.

  bool operator==(const Point&) const = default;
};

// The task stands still, and afterwards has the lowest priority.
struct Pause {
  enum class Until : std::uint8_t {
    kIdle,  // Until waiting longer could change nothing, or else to the limit.
    kIdleOrSignal,
    kLimit,
    kNextSecond,
  };

  bool waits_for_clock() const { return until == Until::kLimit || until == Until::kNextSecond; }

  Point at;
  unsigned steps = 0;  // It runs so many instructions first.
  bool tears = false;  // The one instruction's store lands only after the pause.
  Until until = Until::kIdle;
  Duration limit{};
  Family family = Family::kCalls;
  bool reads_last_instant = false;  // For kNextSecond.
};

enum class Order : std::uint8_t {
  kByAge,
  kByPriority,
  kRestless,  // By priority, with very short slices.
};

struct Midnight {
  std::chrono::seconds after_start{};  // Less than one second earlier, at most.
  bool is_local = false;
};

struct ChaosScript {
  Families watched{};
  Order order = Order::kByAge;
  std::uint64_t order_seed = 0;
  std::optional<std::uint64_t> layout_seed{};
  std::optional<Midnight> midnight{};
  std::vector<Pause> pauses{};

  bool watches(Family family) const { return watched[static_cast<std::size_t>(family)]; }
  bool watches_clocks() const { return watches(Family::kDates) || watches(Family::kStopwatches); }
};

}  // namespace drec
