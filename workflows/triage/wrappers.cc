#include "workflows/triage/wrappers.h"

#include <algorithm>
#include <array>

#include "workflows/triage/sanitizer_text.h"

namespace drec::triaging {
namespace {

// In lower case, and without its scope or its template's arguments.
std::string bare_name_of(const StackFrame& frame) {
  std::string name;
  for (int depth = 0; const unsigned char letter : function_of(frame)) {
    depth += letter == '<' ? 1 : 0;
    if (depth == 0) name += static_cast<char>(std::tolower(letter));
    depth -= letter == '>' && depth > 0 ? 1 : 0;
  }
  return name.substr(name.find_last_of(": ") + 1);
}

}  // namespace

std::string function_of(const StackFrame& frame) {
  constexpr std::string_view kUnnamed = "(anonymous namespace)::";
  constexpr std::string_view kCall = "operator()";
  std::string name = frame.function.value_or("");
  for (std::size_t at = 0; (at = name.find(kUnnamed)) != name.npos;)
    name.erase(at, kUnnamed.size());
  const std::size_t call = name.find(kCall);
  return name.substr(0, name.find('(', call == name.npos ? 0 : call + kCall.size()));
}

bool only_gives_up(const StackFrame& frame) {
  const std::string name = bare_name_of(frame);
  const auto is_part = [&](const char* word) { return holds(name, word); };
  const auto is_whole = [&](const char* word) { return name == word; };
  return std::ranges::any_of(std::array{"abort", "assert", "fatal", "panic", "throw"}, is_part) ||
         std::ranges::any_of(std::array{"die", "fail", "bail", "bug", "error", "crash", "check",
                                        "ensure", "expect", "require", "unreachable"},
                             is_whole);
}

// Not alloc_name() or free_layer(), which tend to work out the size or the pointer by themselves.
bool only_manages_memory(const StackFrame& frame) {
  const std::string name = bare_name_of(frame);
  const auto is_end = [&](const char* word) { return name.ends_with(word); };
  const auto is_whole = [&](const char* word) { return name == word; };
  return std::ranges::any_of(
             std::array{"alloc", "alloc0", "allocate", "strdup", "strndup", "free", "unref"},
             is_end) ||
         std::ranges::any_of(std::array{"release", "destroy", "dispose"}, is_whole);
}

bool is_destructor(const StackFrame& frame) { return bare_name_of(frame).starts_with('~'); }

}  // namespace drec::triaging
