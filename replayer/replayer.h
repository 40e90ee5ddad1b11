// One pass over a log. Each stream is replayed on a thread of its own; this is what they share.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <optional>
#include <set>

#include "drec/replay.h"
#include "logformat/log_reader.h"
#include "replayer/observer.h"
#include "replayer/output_pump.h"
#include "replayer/replayed_files.h"
#include "replayer/replayed_space.h"
#include "replayer/search/position_search.h"
#include "replayer/stream_order.h"
#include "replayer/supervisor_pool.h"

namespace drec {

// What a stream that a Fork begins starts from.
struct ForkedSpace {
  HostProcess::Untraced host;
  SpaceState state;
};

class Replayer {
 public:
  // `earlier_pass` is how far a pass came that asked for a restart.
  Replayer(LogReader& log, const ReplayOptions& options, OutputPump& output,
           ReplayObserver* observer, std::optional<ItemCounts> earlier_pass)
      : log_(log),
        options_(options),
        output_(output),
        observer_(observer),
        earlier_pass_(std::move(earlier_pass)) {}

  // Nothing, if the replay is to start again.
  Result<std::optional<Replay>> run();

  // The rest is for the streams' threads.

  LogReader& log() { return log_; }
  const ReplayOptions& options() const { return options_; }
  OutputPump& output() { return output_; }
  ReplayObserver* observer() const { return observer_; }
  ReplayedFiles& files() { return *files_; }
  StreamOrder& order() { return order_; }

  // With no origin, it is that of a new program.
  Result<> begin_stream(StreamId stream, std::shared_ptr<ForkedSpace> origin);

  // In between, the space gets its ticks, and is killed if the replay is called off.
  void watch(ReplayedSpace& space);
  void forget(ReplayedSpace& space);

  void add_events(std::uint64_t count) { events_ += count; }
  void note_memory_check() { checked_memory_ = true; }
  void note_slot_check(SlotKind kind) { checked_slots_[raw(kind)] = true; }
  // The other streams go on as far as they can, since one may diverge at an earlier event.
  Result<> report(StreamId stream, Mismatch mismatch, ReplayedSpace& space);

  // For a search that comes after `items` items of its stream.
  Checkpoints checkpoints_at(StreamId stream, std::uint64_t items) const;
  // A search has failed for want of a checkpoint. The start of the log can serve as one, once.
  void ask_for_restart();

 private:
  void replay_stream(PooledSupervisor& supervisor, StreamId stream, ForkedSpace* origin);
  void wait_for_streams();
  void fail(Error error);
  void call_off_locked();
  Result<Replay> conclude();

  LogReader& log_;
  const ReplayOptions& options_;
  OutputPump& output_;
  ReplayObserver* const observer_;
  const std::optional<ItemCounts> earlier_pass_;
  std::optional<ReplayedFiles> files_{log_};
  StreamOrder order_;
  CoreTable cores_;
  std::atomic<std::uint64_t> events_{0};
  std::atomic<bool> checked_memory_{false};
  BySlotKind<std::atomic<bool>> checked_slots_{};

  std::mutex mutex_;
  std::set<ReplayedSpace*> spaces_;
  std::map<StreamId, Divergence> divergences_;  // Their events are counted within the stream.
  std::optional<Error> error_;
  bool wants_restart_ = false;
  bool is_called_off_ = false;

  std::optional<SupervisorPool> supervisors_{std::in_place, cores_, options_.may_handle_sigsegv};
};

}  // namespace drec
