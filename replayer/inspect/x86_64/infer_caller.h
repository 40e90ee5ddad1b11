// Finding a frame's caller without call frame information: in musl, generated code and the vDSO.
#pragma once

#include <optional>

#include "base/memory_reader.h"
#include "replayer/inspect/frame.h"

namespace drec {

// Only ever takes a word for a return address if a call or a signal could have left it.
std::optional<Frame> infer_caller(const Frame& frame, const MemoryReader& memory);

}  // namespace drec
