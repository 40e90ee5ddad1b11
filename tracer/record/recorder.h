// What all tasks of one recording share.
#pragma once

#include "drec/record.h"
#include "logformat/log_writer.h"
#include "tracer/control/core_sharing.h"
#include "tracer/record/mapped_files.h"
#include "tracer/record/output_files.h"
#include "tracer/record/warnings.h"

namespace drec {

struct Recorder {
  Recorder(LogWriter& writer, const RecordOptions& options, LiveTid first_task)
      : log(writer),
        fast_path(options.fast_path),
        on_stop(options.on_stop),
        warnings(writer, options.on_warning),
        files(writer, warnings),
        outputs(options.descriptors),
        cores(first_task) {}

  LogWriter& log;
  const bool fast_path;
  const std::function<void(int signal)> on_stop;
  Warnings warnings;
  MappedFiles files;
  OutputFiles outputs;
  CoreSharing cores;
  std::uint32_t streams = 0;
};

}  // namespace drec
