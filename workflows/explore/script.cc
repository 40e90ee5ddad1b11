#include "workflows/explore/script.h"

#include <algorithm>
#include <cstring>

namespace drec::exploring {

std::string name_of(const Fault& fault) {
  if (fault.kind == Fault::Kind::kShortIo) return "short-io";
  return fault.kind == Fault::Kind::kAlloc ? "alloc" : strerrorname_np(fault.error);
}

bool Script::wants(Fault::Kind kind, std::string_view call) const {
  return includes(manner_.surveyed, kind) || std::ranges::any_of(left_, [&](const Choice* choice) {
           return choice->fault.kind == kind && choice->call == call;
         });
}

std::optional<Fault> Script::choose(const TaskSight& task, const Occasion& occasion) {
  if (left_.empty()) {
    note(task, occasion);
    return std::nullopt;
  }
  const Choice& next = *left_.front();
  const auto fault = std::ranges::find_if(occasion.faults, [&](const Fault& offered) {
    return offered.kind == next.fault.kind && offered.error == next.fault.error;
  });
  if (fault == occasion.faults.end() || occasion.call != next.call ||
      (task.path() != next.task && !manner_.takes_any_task) ||
      &stacks_.of(task, occasion, moved_) != next.stack) {
    return std::nullopt;
  }
  left_ = left_.subspan(1);
  return *fault;
}

void Script::note(const TaskSight& task, const Occasion& occasion) {
  const CallStack& stack = stacks_.of(task, occasion, moved_);
  if (stack.is_exempt) return;
  for (const Fault& fault : occasion.faults) {
    if (noted_.emplace(&stack, fault.kind, fault.error).second) {
      survey_.push_back({&stack, std::string{occasion.call}, fault, task.path()});
    }
  }
}

}  // namespace drec::exploring
