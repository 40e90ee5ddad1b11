#include "workflows/origin/call_stack.h"

#include <algorithm>

#include "workflows/report/own_code.h"

namespace drec::origin {
namespace {

struct Meeting {
  CallStack::const_iterator in_use, in_birth;
};

std::optional<Meeting> find_shared_call(const CallStack& use, const CallStack& birth) {
  for (auto call = use.begin(); call != use.end() && !call->end.is_null(); ++call) {
    const auto same = std::ranges::find_if(birth, [&](const Activation& other) {
      return other.end == call->end && other.returns_to == call->returns_to;
    });
    if (same != birth.end()) return Meeting{call, same};
  }
  return std::nullopt;
}

// Of two places in one real call: how many of the outer frames of `one` lead to both.
std::size_t count_shared_callers(const Frames& one, const Frames& other) {
  std::size_t count = 0;
  for (auto a = one.rbegin(), b = other.rbegin(); a + 1 != one.rend() && b + 1 != other.rend();
       ++a, ++b, ++count) {
    if (a->line != b->line || a->file != b->file || a[1].function != b[1].function) break;
  }
  return count;
}

}  // namespace

Frames frames_of(const CallStack& stack) {
  Frames frames;
  for (const Activation& call : stack) {
    frames.insert(frames.end(), call.frames.begin(), call.frames.end());
  }
  return frames;
}

std::optional<StackFrame> own_frame_of(const Frames& frames) {
  const std::optional<std::size_t> index = reporting::find_frame_past_runtime(frames);
  return index ? std::optional{frames[*index]} : std::nullopt;
}

Frames birth_as_seen_from(const CallStack& use, const CallStack& birth) {
  const std::optional<Meeting> shared = find_shared_call(use, birth);
  return shared ? frames_of({shared->in_birth, birth.end()}) : Frames{};
}

Frames handed_down(const CallStack& use, const CallStack& birth) {
  const Frames frames = frames_of(use);
  const std::optional<std::size_t> first = reporting::find_frame_past_runtime(frames);
  if (!first) return {};
  std::size_t end = 0;
  if (const std::optional<Meeting> shared = find_shared_call(use, birth)) {
    end = frames_of({use.begin(), shared->in_use + 1}).size() -
          count_shared_callers(shared->in_use->frames, shared->in_birth->frames);
  }
  Frames path{frames[*first]};
  for (std::size_t index = *first + 1; index < end; ++index) {
    if (reporting::is_own_code(frames[index])) path.push_back(frames[index]);
  }
  return path;
}

}  // namespace drec::origin
