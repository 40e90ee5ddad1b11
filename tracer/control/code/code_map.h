// Divides a file's code into functions, data and the stretches between them.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "tracer/control/code/elf_layout.h"
#include "tracer/control/code/extent.h"
#include "tracer/control/code/file_reader.h"
#include "tracer/control/code/unwind_table.h"

namespace drec {

struct Stretch {
  CodeRange offsets;
  Contents contents = Contents::kUnknown;
  // It begins where a function ends, and no table names an entry there.
  bool trails_function = false;

  bool is_function() const {
    return contents == Contents::kFunction || contents == Contents::kFunctionWithLandingPads;
  }
};

class CodeMap {
 public:
  // Borrows both.
  CodeMap(FileReader& file, const ElfLayout& layout);

  // Nothing outside the code.
  std::optional<Stretch> stretch_at(std::uint64_t offset);

 private:
  const std::vector<Extent>& symbols();

  FileReader& file_;
  const ElfLayout& layout_;
  UnwindTable unwind_table_;
  std::optional<std::vector<Extent>> symbols_;
  Stretch latest_;
};

}  // namespace drec
