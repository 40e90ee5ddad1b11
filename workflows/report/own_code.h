// Telling a program's own code from that of the C library, the compiler and the sanitizers.
#pragma once

#include <optional>
#include <span>

#include "replayer/inspect/modules.h"

namespace drec::reporting {

bool is_own_code(const StackFrame& frame);

// The innermost ones, up to the function of the sanitizer's that was called.
std::size_t count_sanitizer_frames(std::span<const StackFrame> stack);

// The index of the innermost frame of own code, be it in an installed library or without lines.
std::optional<std::size_t> find_frame_past_runtime(std::span<const StackFrame> stack);

// The index of the innermost frame, preferring one with a line.
std::optional<std::size_t> find_own_frame(std::span<const StackFrame> stack);

// Whether a sanitizer's runtime is among the files, as a library or linked in.
bool has_sanitizer(std::span<const LoadedFile> files, Modules& modules);

}  // namespace drec::reporting
