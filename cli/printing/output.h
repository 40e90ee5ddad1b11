// Writing to stdout and stderr. No stream buffers here: they would lose the order and the errors.
#pragma once

#include <string_view>

#include "drec/replay.h"
#include "drec/result.h"

namespace drec::cli {

// Makes a write to a closed pipe, or past `ulimit -f`, fail in place of killing drec.
void survive_failed_writes();

int descriptor_of(Channel channel);

// If the reader has closed the pipe, drec ends here in silence, with the status of SIGPIPE.
Result<> write_output(Channel channel, std::string_view bytes);

inline Result<> print(std::string_view result) { return write_output(Channel::kStdout, result); }

// A message that cannot be written is dropped: there is nowhere left to say so.
void write_message(std::string_view bytes);

}  // namespace drec::cli
