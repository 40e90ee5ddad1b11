#include "syscalls/table.h"

#include <array>
#include <cstddef>

#include "syscalls/notation.h"
#include "syscalls/row_checks.h"
#include "syscalls/x86_64/all_rows.h"

namespace drec {
namespace {

using rows::kAllRows;
using rows::Key;
using rows::Selector;
using rows::Selects;

constexpr Row kUnknownRow = rows::refused({}, "pppppp");

// An index into kAllRows, plus one so that 0 stands for none.
using Slot = std::uint16_t;

constexpr std::size_t kNumbers = 512;  // Those of x32 begin here.
constexpr unsigned kRequestBits = 10;
constexpr std::size_t kRequestSlots = std::size_t{1} << kRequestBits;

struct Index {
  // The slot of a request's row, or else the empty one at which probing ends.
  constexpr std::size_t place_of(const Key& key) const {
    constexpr std::uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
    const std::uint64_t mixed = (key.request ^ std::uint64_t{key.number} << 48) * kGoldenRatio;
    std::size_t place = mixed >> (64 - kRequestBits);
    while (by_request[place] != 0 && kAllRows[by_request[place] - 1].key != key) {
      place = (place + 1) % kRequestSlots;
    }
    return place;
  }

  std::array<Slot, kNumbers> by_number{};
  std::array<Slot, kRequestSlots> by_request{};
};

constexpr Index make_index() {
  Index index;
  for (std::size_t i = 0; i < kAllRows.size(); ++i) {
    const Key& key = kAllRows[i].key;
    Slot& slot =
        key.is_request ? index.by_request[index.place_of(key)] : index.by_number[key.number];
    slot = static_cast<Slot>(i + 1);
  }
  return index;
}

constexpr Index kIndex = make_index();

constexpr bool is_only_row_of_its_key(std::size_t i) {
  const Key& key = kAllRows[i].key;
  return (key.is_request ? kIndex.by_request[kIndex.place_of(key)]
                         : kIndex.by_number[key.number]) == i + 1;
}

constexpr bool can_be_selected(std::size_t i) {
  const Row& row = kAllRows[i];
  const Slot slot = kIndex.by_number[row.key.number];
  if (slot == 0) return false;
  const Selector& selector = kAllRows[slot - 1].selector;
  if (selector.selects == Selects::kNothing) return !row.key.is_request;
  const bool is_masked = selector.selects == Selects::kMaskedInt;
  if (is_masked && (row.key.request & selector.mask) != row.key.request) return false;
  return rows::counts_request(row, selector);
}

constexpr bool is_sound(std::size_t i) { return rows::is_sound(kAllRows[i]); }

// The compiler's message then shows the number of the call at fault.
constexpr int first_call_unless(bool (*holds)(std::size_t)) {
  for (std::size_t i = 0; i < kAllRows.size(); ++i) {
    if (!holds(i)) return static_cast<int>(kAllRows[i].key.number);
  }
  return -1;
}

static_assert(first_call_unless(is_only_row_of_its_key) == -1);
static_assert(first_call_unless(can_be_selected) == -1);
static_assert(first_call_unless(is_sound) == -1);

constexpr std::uint64_t request_of(const Call& call, const Selector& selector) {
  const std::uint64_t value = call.args[selector.argument];
  if (selector.selects == Selects::kMaskedInt) return value & selector.mask;
  if (selector.selects == Selects::kLong) return value;
  return value << 32 | static_cast<std::uint32_t>(call.args[selector.argument + 1]);
}

}  // namespace

bool has_row(std::uint32_t number) { return number < kNumbers && kIndex.by_number[number] != 0; }

const Row& find_row(const Call& call) {
  if (!has_row(call.number)) return kUnknownRow;
  const Row& row = kAllRows[kIndex.by_number[call.number] - 1];
  if (row.selector.selects == Selects::kNothing) [[likely]] {
    return row;
  }
  const Slot slot =
      kIndex.by_request[kIndex.place_of({call.number, request_of(call, row.selector)})];
  return slot == 0 ? row : kAllRows[slot - 1];
}

}  // namespace drec
