// Replacing the kernel's random bytes with the task's own.
#pragma once

#include <sys/stat.h>

#include "tracer/record/task_state.h"

namespace drec {

bool is_random_device(const struct stat& file);

// Over the `count` bytes that the call has stored.
void replace_random_bytes(const StoppedGuest& guest, const InCall& call, std::int64_t count);

}  // namespace drec
