// Takes the items of a log in order: runs the guest up to each event, and applies what follows.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "base/ticker.h"
#include "drec/replay.h"
#include "logformat/log_reader.h"
#include "replayer/output_pump.h"
#include "replayer/replayed_files.h"
#include "replayer/replayed_space.h"

namespace drec {

class Replayer {
 public:
  // `retried_event` is that of an earlier replay, whose caller has had all output before it.
  Replayer(LogReader& log, const ReplayOptions& options, std::optional<std::uint64_t> retried_event)
      : log_(log), options_(options), retried_event_(retried_event) {}

  Result<Replay> run();

  // The event whose position was not found, if a checkpoint might have helped. The start of the log
  // can serve as one.
  std::optional<std::uint64_t> event_to_retry() const { return event_to_retry_; }

 private:
  Result<> replay_items();
  Result<Comparison> replay_item(ReplayedSpace& space, const StreamItem& next);
  Result<> start_program(StreamId stream, const item::StartProgram& program);
  void end_stream(StreamId stream);
  Result<> map(ReplayedSpace& space, const item::MapMemory& change);
  Result<Comparison> reach(ReplayedSpace& space, const item::Position& position,
                           std::uint64_t event);
  Result<Comparison> check_memory(ReplayedSpace& space, const item::Digest& recorded);
  void report_progress();
  Ticker::Clock::time_point tick();

  LogReader& log_;
  const ReplayOptions& options_;
  std::optional<std::uint64_t> retried_event_;
  std::optional<std::uint64_t> event_to_retry_;
  Replay result_;
  bool checked_memory_ = false;
  bool lost_file_ = false;
  Ticker::Clock::time_point last_progress_ = Ticker::Clock::now();
  ReplayedFiles files_;
  std::unique_ptr<OutputPump> output_;

  std::mutex spaces_mutex_;  // Against the ticker, for changes to `spaces_`.
  std::map<StreamId, std::unique_ptr<ReplayedSpace>> spaces_;
};

}  // namespace drec
