#include "workflows/conduct/crash_places.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "replayer/observer.h"
#include "replayer/replayed_space.h"

namespace drec {
namespace {

class FaultLocator final : public ReplayObserver {
 public:
  explicit FaultLocator(std::vector<Strand>& strands) {
    for (Strand& strand : strands) {
      if (!strand.last_fault) continue;
      const std::uint64_t event = strand.last_fault->event_in_stream;
      watched_.emplace(strand.stream, event);
      faults_[{strand.tid, event}] = &*strand.last_fault;
    }
  }

  bool has_work() const { return !faults_.empty(); }

 private:
  bool watches(StreamId stream, EventRange events) const override {
    return events.first == events.last && watched_.contains({stream, events.first});
  }

  Result<> after_event(ReplayedSpace& space, std::uint64_t event) override {
    const auto fault = faults_.find({space.state.tasks.tid(), event});
    if (fault == faults_.end()) return {};
    const GuestAddress address = DREC_TRY(space.host.task().registers()).ip();
    const FileMapping* mapping = space.state.mappings.find(address);
    if (mapping != nullptr) fault->second->place = mapping->offset_of(address);
    return {};
  }

  std::set<std::pair<StreamId, std::uint64_t>> watched_;
  std::map<std::pair<RecordedTid, std::uint64_t>, Strand::Fault*> faults_;
};

}  // namespace

Result<> locate_crashes(const std::filesystem::path& log, bool may_handle_sigsegv,
                        std::vector<Strand>& strands) {
  const auto was_killed = [](const Strand& strand) { return strand.exit && strand.exit->killed; };
  FaultLocator locator{strands};
  if (!locator.has_work() || std::ranges::none_of(strands, was_killed)) return {};
  return observe_replay(log, {.may_handle_sigsegv = may_handle_sigsegv}, locator);
}

}  // namespace drec
