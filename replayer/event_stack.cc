#include "replayer/event_stack.h"

#include "base/error.h"
#include "base/x86_64/own_traps.h"
#include "replayer/replayed_space.h"

namespace drec {
namespace {

class StackTaker final : public ReplayObserver {
 public:
  StackTaker(StreamId stream, std::uint64_t event) : stream_(stream), event_(event) {}

  bool watches(StreamId stream, EventRange events) const override {
    return stream == stream_ && events.first <= event_ && event_ <= events.last;
  }

  Result<> after_event(ReplayedSpace& space, std::uint64_t event) override {
    if (event != event_) return {};
    OwnTraps::lift();  // libdw may start threads.
    stack = unwind_stack(DREC_TRY(space.host.task().registers()), space.host.memory(),
                         space.loaded_files().mappings);
    return end_replay();
  }

  std::vector<StackFrame> stack;

 private:
  StreamId stream_;
  std::uint64_t event_;
};

}  // namespace

Result<std::vector<StackFrame>> stack_at_event(const std::filesystem::path& log,
                                               const ReplayOptions& options, StreamId stream,
                                               std::uint64_t event) {
  StackTaker taker{stream, event};
  DREC_TRY(observe_replay(log, options, taker));
  return std::move(taker.stack);
}

}  // namespace drec
