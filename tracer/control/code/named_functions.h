// Finding functions by their symbols.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "tracer/control/code/elf_layout.h"

namespace drec {

struct NamedFunction {
  std::size_t name = 0;      // An index into the names that were asked for.
  std::uint64_t offset = 0;  // Of its first instruction, in the file.
};

// Those that the file defines. Aliases, and versions of one name, each have an entry.
std::vector<NamedFunction> find_named_functions(const FileReader& file, const ElfLayout& layout,
                                                std::span<const std::string_view> names);

}  // namespace drec
