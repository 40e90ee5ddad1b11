// The extensions of the protocol that this debugger has said it understands.
#pragma once

#include <fmt/core.h>

#include <string>

#include "base/ids.h"

namespace drec::gdb {

struct Dialect {
  bool process_ids = false;
  bool breakpoint_reasons = false;
  bool exec_stops = false;
  bool xml = false;

  std::string thread_id(RecordedTid pid, RecordedTid tid) const {
    return process_ids ? fmt::format("p{:x}.{:x}", raw(pid), raw(tid))
                       : fmt::format("{:x}", raw(tid));
  }
};

}  // namespace drec::gdb
