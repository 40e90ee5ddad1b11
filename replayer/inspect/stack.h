// The call stack of a stopped task.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/address.h"
#include "base/loaded_file.h"
#include "base/memory_reader.h"
#include "base/x86_64/registers.h"
#include "drec/replay.h"

namespace drec {

inline constexpr std::size_t kMaxStackFrames = 256;

// Innermost first, with inlined calls expanded; always at least one frame. `files` is in order of
// address. A caller's `offset` is the last byte of its call, so that addr2line names that line.
// The only other files it reads are separate debug files under /usr/lib/debug.
std::vector<StackFrame> unwind_stack(const Registers& registers, const MemoryReader& memory,
                                     std::span<const LoadedFile> files);

}  // namespace drec
