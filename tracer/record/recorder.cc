#include "tracer/record/recorder.h"

#include "base/error.h"
#include "tracer/record/domains/turns.h"
#include "tracer/record/faults/call_faults.h"
#include "tracer/record/steady/steady_state.h"
#include "tracer/record/task_state.h"

namespace drec {

void LiveSpaces::add(AddressSpace& space) {
  const std::lock_guard lock{mutex_};
  spaces_.insert(&space);
}

void LiveSpaces::remove(AddressSpace& space) {
  const std::lock_guard lock{mutex_};
  spaces_.erase(&space);
}

void LiveSpaces::tick() {
  const std::lock_guard lock{mutex_};
  for (AddressSpace* space : spaces_) space->tick();
}

Recorder::Recorder(LogWriter& writer, const RecordOptions& options, const RecordControls& asked,
                   LiveTid first)
    : log(writer),
      controls(asked),
      cpu(options.cpu),
      fast_path(options.fast_path),
      on_stop(options.on_stop),
      first_process(first),
      steady(options.steady ? std::make_unique<SteadyRecording>() : nullptr),
      warnings(writer, options.on_warning),
      files(writer, warnings),
      outputs(options.descriptors),
      output_order(outputs.are_one_file()) {
  outputs.watch_all(*watched);
  if (controls.faults != nullptr) supervised_calls.add(calls_wanted_by(*controls.faults));
}

Recorder::~Recorder() = default;

Result<> Recorder::run_aside(Domain& domain, const StoppedTask& task, bool is_slow,
                             const std::function<void()>& work) {
  if (is_slow && tasks.size() > count_tasks(domain)) {
    DREC_TRY(serve_others_during(domain, work));
  } else {
    work();
  }
  // Its memory may have read short, which would make a replay seem to diverge.
  return task.was_killed() ? failure("the guest was killed while it stood still") : Result<>{};
}

}  // namespace drec
