// The bounds of functions, from the frame descriptions of .eh_frame.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "tracer/control/code/elf_layout.h"
#include "tracer/control/code/extent.h"
#include "tracer/control/code/file_reader.h"

namespace drec {

class UnwindTable {
 public:
  // Borrows both.
  UnwindTable(FileReader& file, const ElfLayout& layout);

  Neighbours around(std::uint64_t address);

 private:
  // What a group of descriptions has in common: a CIE.
  struct Common {
    std::uint8_t encoding = 0;
    bool has_landing_pads = false;
    bool is_signal_frame = false;
  };

  Neighbours search_index(std::uint64_t address);
  std::optional<Extent> indexed_description(std::uint32_t number);
  std::vector<Extent> all_descriptions();
  std::optional<Extent> description_at(const LoadedRange& range, std::uint64_t offset);
  std::optional<Common> parse_common(std::uint64_t offset);

  FileReader& file_;
  const ElfLayout& layout_;
  std::uint32_t index_size_ = 0;
  std::map<std::uint64_t, std::optional<Common>> commons_;
  std::optional<std::vector<Extent>> descriptions_;  // Only where there is no index.
};

}  // namespace drec
