// From an address in a module to functions, files and lines.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "drec/replay.h"
#include "replayer/inspect/elf_module.h"

namespace drec {

// The inlined calls at the address, innermost first, and then the function that holds them.
// Never empty. Leaves `module` and `offset` to the caller.
std::vector<StackFrame> source_frames(const ElfModule& module, std::uint64_t address);

// Any other name stays as it is.
std::string demangle(const std::string& name);

}  // namespace drec
