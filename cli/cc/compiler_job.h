// What a compiler's arguments ask of it, as far as `drec cc` must know.
#pragma once

#include <span>
#include <string>
#include <vector>

namespace drec::cli {

struct CompilerJob {
  bool makes_code = false;  // It turns C or C++ into an object.
  bool links = false;
  bool links_with_gold = false;
  bool is_for_library = false;
  bool names_tool_folder = false;
  std::vector<std::string> tool_choices;  // The arguments that decide which assembler it runs.
};

// Looks into response files too.
CompilerJob read_compiler_job(std::span<const std::string> arguments);

}  // namespace drec::cli
