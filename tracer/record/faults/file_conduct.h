// What the file behind a descriptor can do to a call.
#pragma once

#include <cstdint>

#include "tracer/record/faults/fault_policy.h"
#include "tracer/record/faults/fault_table.h"
#include "tracer/record/task_state.h"

namespace drec {

struct FileConduct {
  bool can_fail = false;
  bool can_wait = false;
  // The counts that a short transfer can have. There are none if the second is the smaller.
  std::uint64_t smallest_count = 1;
  std::uint64_t largest_count = 0;
};

// It may make the task run calls of drec's.
Result<FileConduct> find_file_conduct(StoppedGuest& guest, const InCall& call,
                                      const FaultRule& rule, Leeway leeway);

}  // namespace drec
