// The lists that gdb reads as XML.
#pragma once

#include <span>
#include <string>

#include "replayer/gdb/dialect.h"
#include "replayer/gdb/file_names.h"
#include "replayer/gdb/modules.h"
#include "replayer/timeline/timeline.h"

namespace drec::gdb {

std::string describe_threads(RecordedTid pid, std::span<const TimelineThread> threads,
                             const Dialect& dialect);
std::string describe_libraries(std::span<const Module> modules, GuestAddress vdso,
                               FileNames& names);

}  // namespace drec::gdb
