// A log as strands. A strand is one task in one program: from its birth or exec to its end or its
// next exec. Its place in the tree of strands names it in any recording of the command.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <vector>

#include "logformat/decoded_call.h"

namespace drec {

struct Strand {
  enum class Birth : std::uint8_t { kExec, kProcess, kThread };

  Birth birth = Birth::kExec;
  std::optional<std::size_t> parent{};
  std::uint64_t born_after = 0;  // That event.
  std::vector<std::size_t> offspring{};

  StreamId stream{};
  RecordedTid pid{}, tid{};
  std::string program{};
  std::optional<item::Exit> exit{};

  struct Fault {
    std::uint64_t event_in_stream = 0;
    std::optional<std::uint64_t> place{};  // See locate_crashes().
  };
  std::optional<Fault> last_fault{};

  // The latest.
  BySlotKind<std::optional<HashSlot>> slots{};
  GuestAddress slots_address{};

  std::optional<std::uint64_t> crash_place() const { return last_fault.value_or(Fault{}).place; }
  bool is_instrumented() const { return !slots_address.is_null(); }
};

// An event, or a consequence of the one that it names.
struct StrandItem {
  std::size_t index;
  const Strand& strand;  // With the item taken into account.
  const Item& item;
  const DecodedCall* call;  // If the item holds calls, the one in question.
  std::uint64_t event;
  std::uint64_t event_in_stream;
};

struct Strands {
  std::vector<Strand> all;  // Each comes after its parent.
  std::string truncation;
};

// Visits in the log's order.
Result<Strands> read_strands(const std::filesystem::path& log,
                             const std::function<void(const StrandItem&)>& visit);

}  // namespace drec
