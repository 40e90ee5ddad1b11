// Looking into a replay while it runs.
#pragma once

#include <filesystem>

#include "base/bytes.h"
#include "base/ids.h"
#include "drec/replay.h"
#include "logformat/items.h"

namespace drec {

class ReplayedSpace;

// Counted from 1 within a stream. Includes both ends.
struct EventRange {
  std::uint64_t first = 0;
  std::uint64_t last = 0;
};

// It is called on the thread of the stream in question. It may run the guest, if it then restores a
// checkpoint.
class ReplayObserver {
 public:
  virtual ~ReplayObserver() = default;

  virtual bool wants_payloads() const { return false; }
  // In order, once its call has matched. A long one comes in parts of item::kMaxBytes.
  virtual void on_payload(StreamId, ByteView) {}

  // Once a stream has an address space: `done` of its items are replayed. At its end `next` is
  // null.
  virtual Result<> between_items(StreamId, ReplayedSpace&, std::uint64_t /*done*/,
                                 const Item* /*next*/) {
    return {};
  }

  // The rest is called at least for the events that it watches. `event` is the stream's next.
  virtual bool watches(StreamId, EventRange) const { return false; }
  virtual Result<> before_run_to_event(ReplayedSpace&, std::uint64_t /*event*/) { return {}; }
  virtual Result<> before_run_to_position(ReplayedSpace&, std::uint64_t /*event*/) { return {}; }
  virtual Result<> at_position(ReplayedSpace&, std::uint64_t /*event*/) { return {}; }
  // Ahead of the event's consequences.
  virtual Result<> after_event(ReplayedSpace&, std::uint64_t /*event*/) { return {}; }

  bool has_seen_enough() const { return has_seen_enough_; }

 protected:
  // To be returned.
  Result<> end_replay() {
    has_seen_enough_ = true;
    return Error{};
  }

 private:
  bool has_seen_enough_ = false;
};

// An error if the replay diverges before the observer has seen enough.
Result<> observe_replay(const std::filesystem::path& log, const ReplayOptions& options,
                        ReplayObserver& observer);

// For a caller that wants the verdict. If the observer ends the replay, that is an error.
Result<Replay> replay_observed(const std::filesystem::path& log, const ReplayOptions& options,
                               ReplayObserver& observer);

}  // namespace drec
