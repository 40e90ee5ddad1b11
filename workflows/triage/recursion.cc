#include "workflows/triage/recursion.h"

#include <fmt/core.h>

#include <algorithm>

#include "workflows/report/own_code.h"

namespace drec::triaging {
namespace {

using origin::Activation;
using origin::CallStack;

constexpr int kFewestRounds = 3;

auto call_site_of(const Activation& call) {
  const StackFrame& frame = call.frames.front();
  return std::tie(frame.offset, frame.module, frame.line);
}

std::string identify_function(const StackFrame& frame, origin::Symbols& symbols) {
  if (frame.function) return fmt::format("{} {}", *frame.function, frame.file.value_or(""));
  const std::optional<CodeRange> bounds = symbols.function_around(frame);
  return fmt::format("{}+{:#x}", std::filesystem::path{*frame.module}.filename().native(),
                     bounds ? bounds->begin : frame.offset.value_or(0));
}

// In the least of its rotations.
CallStack find_cycle(std::span<const Activation> calls) {
  for (std::size_t length = 1; 2 * length <= calls.size(); ++length) {
    if (!std::ranges::equal(calls.subspan(length), calls.first(calls.size() - length), {},
                            call_site_of, call_site_of)) {
      continue;
    }
    std::span<const Activation> least = calls.first(length);
    for (std::size_t start = 1; start < length; ++start) {
      const std::span<const Activation> rotated = calls.subspan(start, length);
      if (std::ranges::lexicographical_compare(rotated, least, {}, call_site_of, call_site_of)) {
        least = rotated;
      }
    }
    return {least.begin(), least.end()};
  }
  return {};
}

}  // namespace

Recursion find_recursion(const CallStack& stack, origin::Symbols& symbols) {
  // The inner calls may be those of any function that the cycle uses, even a recursive one. The
  // outer ones may be those that led to it.
  const std::span<const Activation> middle =
      std::span{stack}.subspan(stack.size() / 4, stack.size() * 5 / 8);
  Recursion recursion{{}, find_cycle(middle)};
  std::map<std::string, int> counts;
  for (const StackFrame& frame : origin::frames_of({middle.begin(), middle.end()})) {
    if (!reporting::is_own_code(frame)) continue;
    const std::string name = identify_function(frame, symbols);
    if (++counts[name] < kFewestRounds) continue;
    StackFrame& kept = recursion.functions.emplace(name, frame).first->second;
    if (frame.offset < kept.offset) kept = frame;
  }
  return recursion;
}

}  // namespace drec::triaging
