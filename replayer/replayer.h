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
  Replayer(LogReader& log, const ReplayOptions& options) : log_(log), options_(options) {}

  Result<Replay> run();

 private:
  Result<> replay_items();
  Result<Comparison> replay_item(ReplayedSpace& space, const StreamItem& next);
  Result<> start_program(StreamId stream, const item::StartProgram& program);
  void end_stream(StreamId stream);
  Result<> map(ReplayedSpace& space, const item::MapMemory& change);
  Result<Comparison> check_memory(ReplayedSpace& space, const item::Digest& recorded);
  void report_progress();
  Ticker::Clock::time_point tick();

  LogReader& log_;
  const ReplayOptions& options_;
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
