// Crossing a signal frame without call frame information, which musl's restorer lacks.
#pragma once

#include <optional>

#include "base/address.h"
#include "base/memory_reader.h"
#include "replayer/inspect/frame.h"

namespace drec {

// Whether the code there calls rt_sigreturn. A handler returns to it, though it made no call.
bool is_signal_restorer(GuestAddress address, const MemoryReader& memory);

// The frame that the signal interrupted.
std::optional<Frame> interrupted_frame(const Frame& restorer, const MemoryReader& memory);

}  // namespace drec
