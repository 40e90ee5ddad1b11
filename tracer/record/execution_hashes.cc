#include "tracer/record/execution_hashes.h"
#include "base/error.h"

namespace drec {

CallPlan plan_slot_announcement(const Call& call) {
  const auto note = [kind = call.args[1], distance = call.args[2]](StoppedGuest& after,
                                                                   std::int64_t) -> Result<> {
    SlotDistances& slots = after.space.runtime.shared().slots;
    if (kind >= slots.size()) return {};
    if (slots[kind] == 0) slots[kind] = distance;
    if (slots[kind] != distance) {
      after.recorder.warnings.add(
          "a library keeps an execution hash apart from the program's, as after dlmopen; drec does "
          "not see that one");
    }
    log_execution_hashes(after.space, DREC_TRY(after.stopped.registers()));
    return {};
  };
  return {.answer = -EINVAL, .conclude = note};
}

void log_execution_hashes(AddressSpace& space, const Registers& registers) {
  for (const SlotKind kind : kSlotKinds) {
    const std::uint64_t distance = space.runtime.shared().slots[raw(kind)];
    if (distance == 0) continue;
    const GuestAddress address = registers.thread_pointer() + distance;
    if (const auto slot = space.memory.read<HashSlot>(address)) {
      space.log(item::ExecutionHash{kind, address, *slot});
    }
  }
}

}  // namespace drec
