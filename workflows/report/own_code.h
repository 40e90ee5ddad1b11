// Telling a program's own code from that of the C library, the compiler and the sanitizers.
#pragma once

#include <optional>
#include <span>

#include "replayer/inspect/modules.h"

namespace drec::reporting {

// The index of the innermost frame, preferring one with a line.
std::optional<std::size_t> find_own_frame(std::span<const StackFrame> stack);

// Whether a sanitizer's runtime is among the files, as a library or linked in.
bool has_sanitizer(std::span<const LoadedFile> files, Modules& modules);

}  // namespace drec::reporting
