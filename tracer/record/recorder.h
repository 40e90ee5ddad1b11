// What all tasks of one recording share.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <vector>

#include "drec/record.h"
#include "logformat/log_writer.h"
#include "preload/judged_calls.h"
#include "tracer/record/controlled_record.h"
#include "tracer/record/core_placement.h"
#include "tracer/record/domains/domain.h"
#include "tracer/record/domains/output_order.h"
#include "tracer/record/domains/outsiders.h"
#include "tracer/record/domains/scheduler.h"
#include "tracer/record/mapped_files.h"
#include "tracer/record/output_files.h"
#include "tracer/record/tasks/task_reports.h"
#include "tracer/record/warnings.h"

namespace drec {

struct Chaos;
struct SteadyRecording;

// The supervisor changes it, and the ticker looks at it.
class LiveSpaces {
 public:
  void add(AddressSpace& space);
  void remove(AddressSpace& space);
  const std::set<AddressSpace*>& all() const { return spaces_; }  // On the supervisor's thread.
  void tick();

 private:
  std::mutex mutex_;
  std::set<AddressSpace*> spaces_;
};

struct Recorder {
  Recorder(LogWriter& writer, const RecordOptions& options, const RecordControls& asked,
           LiveTid first);
  ~Recorder();

  // If `work` is slow, it runs on another thread while other domains are served, so all that lies
  // outside the task's own domain may change. It must touch none of that.
  Result<> run_aside(Domain& domain, const StoppedTask& task, bool is_slow,
                     const std::function<void()>& work);

  // Such a recording sees every change to the memory map before it happens, and what it does to one
  // process does not depend on what others did.
  bool is_perturbed() const { return steady || chaos || controls.faults != nullptr; }

  StreamId new_stream() { return StreamId{streams++}; }

  LogWriter& log;
  const RecordControls& controls;
  const CpuLevel cpu;
  const bool fast_path;
  const std::function<void(int signal)> on_stop;
  const LiveTid first_process;
  const std::unique_ptr<SteadyRecording> steady;  // Null unless that was asked for.
  std::shared_ptr<Chaos> chaos;                   // Likewise.
  Warnings warnings;
  MappedFiles files;
  Outsiders outsiders{warnings};
  OutputFiles outputs;
  OutputOrder output_order;
  // What a new runtime starts with: no classes, and the files that are watched.
  std::unique_ptr<DescriptorClasses> watched = std::make_unique<DescriptorClasses>();
  // Those that may be perturbed, which the runtime is to leave alone.
  JudgedCalls supervised_calls;
  std::set<FileIdentity> uncut_streams;  // See faults/uncut_streams.h.
  CorePlacement cores;
  bool guests_set_affinity = false;
  std::unique_ptr<Scheduler> scheduler = make_fair_scheduler();
  TaskReports reports;
  std::function<Result<>(Domain&, const std::function<void()>&)> serve_others_during;

  std::uint32_t streams = 0;
  std::uint64_t events = 0;  // Of the streams that have ended.
  // After these, a replay has finished every stream that has ended.
  std::vector<item::After> ended_streams;

  LiveSpaces spaces;
  std::set<Domain*> domains;
  std::vector<std::shared_ptr<Domain>> unsettled;  // Their turn may be ready to pass.
  std::map<LiveTid, std::unique_ptr<RecordedTask>> tasks;
  bool is_closing = false;  // Every process is to be ended at its next stop.
};

}  // namespace drec
