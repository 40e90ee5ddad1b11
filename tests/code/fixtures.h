// The files that the tests analyse.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/descriptor.h"
#include "tracer/control/code/code_file.h"

namespace drec::test {

using Offsets = std::vector<std::uint64_t>;

inline constexpr std::uint64_t kWholeFile = UINT64_MAX;

// The builds of fixture.S, by what describes their functions. Their code has the same offsets.
inline constexpr const char* kDescribedFixtures[] = {"indexed", "unindexed", "symbols"};
inline constexpr const char* kAllFixtures[] = {"indexed", "unindexed", "symbols", "bare"};

std::string fixture_path(std::string_view name);
Descriptor file_holding(ByteView bytes);

struct Analysed {
  explicit Analysed(const std::string& path);
  explicit Analysed(Descriptor descriptor);

  Descriptor file;
  CodeFile code;
};

// The offset of a label of fixture.S, and of all those whose names start so.
std::uint64_t label(const std::string& name);
Offsets labels(std::string_view prefix);

}  // namespace drec::test
