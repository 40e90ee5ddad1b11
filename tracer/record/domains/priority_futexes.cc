#include "tracer/record/domains/priority_futexes.h"

#include <linux/futex.h>

#include <set>

#include "tracer/record/domains/unseen_stores.h"

namespace drec {

void settle_priority_futexes(Recorder& recorder, AddressSpace& space) {
  std::set<std::pair<AddressSpace*, GuestAddress>> words;
  for (AddressSpace* member : space.domain->spaces) {
    for (const RecordedTask* task : member->tasks) {
      const auto* call = std::get_if<InCall>(&task->activity);
      if (call == nullptr || call->row->handling != Handling::kPriorityFutex) continue;
      RunningTask{task->tid}.wait_until_asleep_or_stopped();
      const auto& args = call->planned().args;
      const bool is_requeued = (args[1] & FUTEX_CMD_MASK) == FUTEX_WAIT_REQUEUE_PI;
      words.emplace(member, GuestAddress{args[is_requeued ? 4 : 0]});
    }
  }
  for (const auto& [member, address] : words) {
    const Range word{address, sizeof(std::uint32_t)};
    if (member == &space) {
      space.log_memory(word);
    } else {
      log_shared_bytes(recorder, space, *member, word);
    }
  }
}

}  // namespace drec
