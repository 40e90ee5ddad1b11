#include "workflows/campaign/named_programs.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>

namespace drec {
namespace {

// Each word, and then its parts if a shell would see several.
std::vector<std::string> words_and_parts_of(std::span<const std::string> command) {
  constexpr std::string_view kBetweenParts = " \t\n;&|()<'\"";
  std::vector<std::string> all;
  for (const std::string& word : command) {
    all.push_back(word);
    if (word.find_first_of(kBetweenParts) == word.npos) continue;
    for (std::size_t at = 0; (at = word.find_first_not_of(kBetweenParts, at)) != word.npos;) {
      at += all.emplace_back(word.substr(at, word.find_first_of(kBetweenParts, at) - at)).size();
    }
  }
  return all;
}

bool holds_code(const std::filesystem::path& file) {
  constexpr std::array<std::string_view, 9> kScripts{".awk", ".jar", ".js", ".lua", ".php",
                                                     ".pl",  ".py",  ".rb", ".sh"};
  std::error_code ignored;
  return std::filesystem::is_regular_file(file, ignored) &&
         (access(file.c_str(), X_OK) == 0 ||
          std::ranges::count(kScripts, file.extension().native()) > 0);
}

}  // namespace

std::vector<std::string> programs_named_by(std::span<const std::string> command) {
  std::vector<std::string> programs;
  std::vector<std::filesystem::path> outputs;
  std::string_view before;
  for (const std::string& word : words_and_parts_of(command)) {
    if (before == "-o" || before.ends_with('>')) outputs.emplace_back(word);
    if (word.starts_with('>')) outputs.emplace_back(word.substr(1));
    if (holds_code(word)) programs.push_back(word);
    before = word;
  }
  std::erase_if(programs, [&](const std::string& program) {
    return std::ranges::any_of(outputs, [&](const std::filesystem::path& output) {
      std::error_code ignored;
      return std::filesystem::equivalent(program, output, ignored);
    });
  });
  return programs;
}

}  // namespace drec
