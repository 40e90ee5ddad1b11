#include "tracer/record/recorder.h"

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

Recorder::Recorder(LogWriter& writer, const RecordOptions& options, LiveTid first)
    : log(writer),
      fast_path(options.fast_path),
      on_stop(options.on_stop),
      first_process(first),
      warnings(writer, options.on_warning),
      files(writer, warnings),
      outputs(options.descriptors),
      output_order(outputs.are_one_file()) {
  outputs.watch_all(*watched);
}

Recorder::~Recorder() = default;

}  // namespace drec
