#include "cli/cc/known_compilers.h"

#include <fmt/core.h>

#include <filesystem>
#include <optional>
#include <sstream>

#include "cli/running/processes.h"

namespace drec::cli {
namespace {

std::optional<Compiler> by_name(const std::filesystem::path& path) {
  std::optional<Compiler> found;
  std::istringstream name{path.filename()};
  for (std::string part; std::getline(name, part, '-');) {
    if (part == "gcc" || part == "g++") {
      found = Compiler::kGcc;
    } else if (part == "clang" || part == "clang++") {
      found = Compiler::kClang;
    } else if (part.find_first_not_of("0123456789.") != std::string::npos) {
      found.reset();  // Such as gcc-ar, or clang-tidy.
    }
  }
  return found;
}

}  // namespace

Result<Compiler> identify_compiler(const std::string& command) {
  std::error_code ignored;
  if (const auto compiler = by_name(command)) return *compiler;
  if (const auto compiler = by_name(std::filesystem::canonical(find_in_path(command), ignored)))
    return *compiler;
  return Error{
      ErrorKind::kInvalidArgument,
      fmt::format(
          "'{}' is no compiler that drec knows; use gcc, g++, clang or clang++, or a link to one",
          command)};
}

}  // namespace drec::cli
