// Where thread-local variables lie. libthread_db is of no use here: it must be of the recorded C
// library's very version, and no guest loads it, so the log lacks it.
#pragma once

#include "replayer/gdb/modules.h"
#include "replayer/timeline/timeline.h"

namespace drec::gdb {

// The start of a thread's block for the module with this entry in the link map, or for the program
// if that is null. Nothing if the thread has none yet.
Result<std::optional<GuestAddress>> find_thread_storage(Timeline& timeline, Modules& modules,
                                                        RecordedTid thread, GuestAddress link_map);

}  // namespace drec::gdb
