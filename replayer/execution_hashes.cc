#include "replayer/execution_hashes.h"

#include <fmt/core.h>

namespace drec {

Comparison check_execution_hash(ReplayedSpace& space, const item::ExecutionHash& recorded,
                                std::uint64_t event, const std::function<std::string()>& describe) {
  space.checked_slots[raw(recorded.kind)] = true;
  const HashSlot replayed =
      space.host.memory().read<HashSlot>(recorded.address).value_or(HashSlot{});
  if (replayed == recorded.slot) return {};

  const bool differs_now = replayed.current != recorded.slot.current;
  const auto show = [&](const HashSlot& slot) {
    return fmt::format("{}, after {} to {:016x}{}", describe(),
                       recorded.kind == SlotKind::kPath ? "a path that hashes" : "edges that hash",
                       differs_now ? slot.current : slot.before_reset,
                       differs_now ? "" : " before the last reset");
  };
  return Mismatch{event, name_of(recorded.kind), show(recorded.slot), show(replayed)};
}

}  // namespace drec
