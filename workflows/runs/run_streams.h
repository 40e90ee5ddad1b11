// The standard streams of a command that runs several times.
#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "base/descriptor.h"
#include "drec/replay.h"
#include "tracer/record/controlled_record.h"

namespace drec {

// Gives each run the same input, and takes its output through pipes: a program may well print
// nothing if it finds that it is writing to /dev/null.
class RunStreams {
 public:
  using Receiver = std::function<void(Channel, std::string_view)>;

  static Result<RunStreams> open(int input, bool repeats, Receiver receiver);

  // `options.descriptors` are replaced.
  Result<Recording> record(RecordOptions options, const RecordControls& controls = {});

 private:
  class Relay;

  RunStreams(int input, Receiver receiver) : input_(input), receiver_(std::move(receiver)) {}

  int input_;
  Receiver receiver_;
  std::optional<off_t> rewind_to_;
  // For a pipe or a socket: what has been read of it so far.
  Descriptor input_copy_;
  std::uint64_t input_size_ = 0;
  bool has_input_ended_ = false;
};

}  // namespace drec
