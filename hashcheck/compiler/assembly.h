// Reads the assembly text that gcc and clang write. All views point into that text.
#pragma once

#include <string_view>
#include <unordered_set>
#include <vector>

#include "hashcheck/compiler/function.h"

namespace drec::compiler {

struct Assembly {
  enum class Author { kOther, kGcc, kClang };

  std::vector<std::string_view> lines;
  // Known by the comments that `drec cc` asks for.
  Author author = Author::kOther;
  bool has_intel_syntax = false;
  std::string_view source_name;  // Without its folder.
  std::vector<Function> functions;
  std::unordered_set<std::string_view> landing_pads;
  std::unordered_set<std::string_view> address_taken;
};

Assembly read_assembly(std::string_view text);

}  // namespace drec::compiler
