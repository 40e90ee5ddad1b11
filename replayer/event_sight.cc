#include "replayer/event_sight.h"

#include "base/error.h"
#include "base/x86_64/own_traps.h"
#include "replayer/replayed_space.h"

namespace drec {
namespace {

class Onlooker final : public ReplayObserver {
 public:
  Onlooker(StreamId stream, std::uint64_t event) : stream_(stream), event_(event) {}

  bool wants_payloads() const override { return true; }
  void on_payload(StreamId stream, ByteView bytes) override {
    if (stream == stream_ && is_at_event_) sight.payload += text_in(bytes);
  }
  Result<> before_run_to_event(ReplayedSpace&, std::uint64_t event) override {
    is_at_event_ = event == event_;
    return {};
  }

  bool watches(StreamId stream, EventRange events) const override {
    return stream == stream_ && events.first <= event_ && event_ <= events.last;
  }

  Result<> after_event(ReplayedSpace& space, std::uint64_t event) override {
    if (event != event_) return {};
    OwnTraps::lift();  // libdw may start threads.
    sight.stack = unwind_stack(DREC_TRY(space.host.task().registers()), space.host.memory(),
                               space.loaded_files().mappings);
    return end_replay();
  }

  EventSight sight;

 private:
  StreamId stream_;
  std::uint64_t event_;
  bool is_at_event_ = false;
};

}  // namespace

Result<EventSight> look_at_event(const std::filesystem::path& log, const ReplayOptions& options,
                                 StreamId stream, std::uint64_t event) {
  Onlooker onlooker{stream, event};
  DREC_TRY(observe_replay(log, options, onlooker));
  return std::move(onlooker.sight);
}

}  // namespace drec
