// The commands that follow gdb's `monitor`.
#pragma once

#include <string>
#include <string_view>

#include "replayer/gdb/execution.h"
#include "replayer/timeline/timeline.h"

namespace drec::gdb {

// Gives whole lines for the user. A bad command is no error: they then say what is wrong.
Result<std::string> run_monitor_command(std::string_view command, Timeline& timeline,
                                        Execution& execution);

}  // namespace drec::gdb
