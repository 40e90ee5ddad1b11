// The code that `drec cc` has instrumented, as it lies in one address space.
#pragma once

#include <cstdint>
#include <vector>

#include "hashcheck/site_table.h"
#include "replayer/inspect/stack.h"

namespace drec {

struct CodePart {
  Range range;
  std::uint32_t identity = 0;  // The same in every run, and in every build of the function.
  TallyRegister tally = TallyRegister::kNone;
  std::vector<GuestAddress> sites{};  // Ascending.

  bool has_site_at(GuestAddress address) const;
  // Comparable between runs.
  std::uint64_t name_of(std::uint32_t within) const {
    return std::uint64_t{identity} << 32 | within;
  }
};

// The parts in one mapping. They ascend, and there is at least one.
struct CodeModule {
  std::vector<CodePart> parts;
  Range range() const {
    return Range::between(parts.front().range.start, parts.back().range.end());
  }
};

struct InstrumentedCode {
  // A table that is damaged counts as far as it is sound.
  static InstrumentedCode find(std::span<const LoadedFile> mappings);

  const CodePart* part_at(GuestAddress address) const;

  std::vector<CodeModule> modules;
};

}  // namespace drec
