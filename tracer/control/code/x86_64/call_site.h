// Finds room for a jump at or near a syscall instruction.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "tracer/control/code/code_map.h"
#include "tracer/control/code/file_reader.h"

namespace drec {

// CodeFile says what these promise.
std::optional<CodeRange> displaceable_before_call(FileReader& file, CodeMap& map,
                                                  std::uint64_t syscall_offset);
std::vector<std::uint64_t> slots_near_call(FileReader& file, CodeMap& map,
                                           std::uint64_t syscall_offset);

}  // namespace drec
