#include "cli/report/folded_stack.h"

#include <fmt/core.h>

#include <span>

#include "cli/printing/text.h"

namespace drec::cli {
namespace {

constexpr std::size_t kLongestCycle = 48;
constexpr std::size_t kFewestFolded = 4;

bool are_alike(const StackFrame& one, const StackFrame& other) {
  if (one.module != other.module || one.function != other.function) return false;
  // The copies that inlining makes of a recursive call differ in nothing but their address.
  return one.line ? one.line == other.line && one.file == other.file : one.offset == other.offset;
}

// The first `length` frames come again and again in the `repeats` frames that follow.
struct Cycle {
  std::size_t length = 1;
  std::size_t repeats = 0;
};

Cycle cycle_at_start(std::span<const StackFrame> frames) {
  Cycle best;
  for (std::size_t length = 1; length <= kLongestCycle; ++length) {
    std::size_t repeats = 0;
    while (length + repeats < frames.size() &&
           are_alike(frames[repeats], frames[length + repeats])) {
      ++repeats;
    }
    const bool is_worth_it = repeats >= kFewestFolded && repeats >= length;
    if (is_worth_it && repeats > best.repeats) best = {length, repeats};
  }
  return best;
}

void add_frames(std::span<const StackFrame> frames, std::size_t number,
                std::vector<std::string>& lines) {
  while (!frames.empty()) {
    const auto [length, repeats] = cycle_at_start(frames);
    for (std::size_t i = 0; i < length; ++i) {
      lines.push_back(fmt::format("#{:<2} {}", number + i, describe_frame(frames[i])));
    }
    if (repeats > 0) {
      lines.push_back(
          fmt::format("... #{} to #{} repeat {}", number + length, number + length + repeats - 1,
                      length == 1 ? "this frame" : fmt::format("these {} frames", length)));
    }
    number += length + repeats;
    frames = frames.subspan(length + repeats);
  }
}

}  // namespace

std::vector<std::string> fold_stack(const ThreadReport& thread) {
  const std::span stack{thread.stack};
  const std::size_t resumed = thread.omitted_at + thread.omitted_frames;
  std::vector<std::string> lines;
  add_frames(stack.first(thread.omitted_at), 0, lines);
  if (thread.omitted_frames > 0) {
    lines.push_back(fmt::format("... #{} to #{} are left out", thread.omitted_at, resumed - 1));
  }
  add_frames(stack.subspan(thread.omitted_at), resumed, lines);
  return lines;
}

}  // namespace drec::cli
