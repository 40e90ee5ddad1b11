// A stack that keeps inlined calls apart from real ones.
#pragma once

#include <optional>
#include <vector>

#include "base/address.h"
#include "drec/replay.h"

namespace drec::origin {

using Frames = std::vector<StackFrame>;  // Innermost first.

// One real call.
struct Activation {
  Frames frames;
  // These two tell it from other calls. They are null where the caller is not known.
  GuestAddress end{};
  GuestAddress returns_to{};
};

using CallStack = std::vector<Activation>;  // Innermost first.

Frames frames_of(const CallStack& stack);

// The innermost frame past the sanitizers and the C and C++ libraries.
std::optional<StackFrame> own_frame_of(const Frames& frames);

// A value came to be at `birth`, and was then used at `use`. This is where `birth` stood in the
// innermost call that lasted from the one to the other. Empty if there was none.
Frames birth_as_seen_from(const CallStack& use, const CallStack& birth);

// The own frames of `use` that the value was passed down through: from the innermost, out to the
// function that made the value or got it as a result.
Frames handed_down(const CallStack& use, const CallStack& birth);

}  // namespace drec::origin
