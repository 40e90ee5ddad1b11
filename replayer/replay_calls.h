// Replaying a run of system calls: in the runtime where the guest's sites lead there, and
// otherwise in the supervisor.
#pragma once

#include "logformat/decoded_call.h"
#include "replayer/arrival.h"
#include "replayer/observer.h"
#include "replayer/replayed_space.h"

namespace drec {

struct CallsSetting {
  bool fast_path = true;
  ReplayObserver* watcher = nullptr;  // It sees each call.
  std::function<void(Channel, ByteView)> on_output{};
  std::function<void(ByteView)> on_payload{};
};

// For a caller that runs the guest itself. It borrows all that it is given.
class CallsReplay {
 public:
  CallsReplay(ReplayedSpace& space, const item::Calls& calls, std::uint64_t first_event,
              const CallsSetting& setting, std::optional<Progress> so_far = std::nullopt);

  // Comes first, and does nothing unless the task is in a call.
  Result<Comparison> finish_entered_call();

  // Between these two the guest runs, and the runtime may replay calls until `until` are done.
  void lend(std::uint64_t until = UINT64_MAX);
  Result<> take_back();

  Result<Comparison> replay_next(const Arrival& arrival) { return replay_next(arrival, {}); }

  const Progress& progress() const { return progress_; }
  bool is_done() const { return progress_.events == calls_.count; }
  // Of the last call that the supervisor replayed.
  const DecodedCall& last_record() const { return recorded_; }

 private:
  bool is_wanted(PieceKind kind) const;
  void deliver(PieceKind kind, ByteView bytes) const;
  void pass_on_buffered(ByteView buffer) const;
  void pass_on(const Piece& piece) const;
  Result<Comparison> replay_next(const Arrival& arrival, const std::optional<EnteredCall>& entered);

  ReplayedSpace& space_;
  SharedState& shared_;
  const item::Calls& calls_;
  std::uint64_t first_event_;
  const CallsSetting& setting_;
  Progress progress_;
  std::uint64_t lent_ = 0;
  bool has_copied_records_ = false;
  DecodedCall recorded_;
};

// Leaves the task just past the last call, having run no further instruction.
Result<Comparison> replay_calls(ReplayedSpace& space, const item::Calls& calls,
                                std::uint64_t first_event, const CallsSetting& setting);

// Leaves the task in the call, which its next replay_calls() finishes. `event` is the next one.
Result<Comparison> enter_call(ReplayedSpace& space, const item::EnterCall& entry,
                              std::uint64_t event);

}  // namespace drec
