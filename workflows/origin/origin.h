// Where a bad value came from. docs/triage.md has the method.
#pragma once

#include "logformat/items.h"
#include "workflows/origin/scene.h"

namespace drec::origin {

struct Origin {
  enum class Value {
    kNull,    // Perhaps with a small offset.
    kWild,    // Any other pointer to nothing.
    kFreed,   // It points into the block that was freed.
    kOffset,  // A good pointer was moved too far.
    kDivisor,
  };

  Value value = Value::kWild;
  // With kOffset: that pointer, and where it was moved.
  GuestAddress good_pointer{};
  CallStack addition{};
  // The last store that is neither a spill nor a library's copy. Empty if there is none.
  CallStack store{};
  bool stores_pointer = false;  // Otherwise an offset or a divisor.
  bool stores_in_bulk = false;  // As in clearing or copying a whole object.
  // Where it was computed or loaded, before any such store. Empty if it is not known.
  CallStack birth{};
};

// The own frames of the store that have a part in the bug, innermost first. A setter stores what
// it is given, so its caller may be the last.
Frames responsible_frames(const Origin& origin);

// The scene stands at the signal. If that is for a jump to nowhere, this goes back to the jump.
Result<> undo_wild_jump(Scene& scene, const item::Signal& signal);

// After that. Nothing unless a pointer or a divisor is to blame.
Result<std::optional<Origin>> trace_fault(Scene& scene, const item::Signal& signal);

// An address that AddressSanitizer has refused.
struct Refusal {
  GuestAddress return_address;  // Of the call that gave it to the sanitizer.
  GuestAddress address;
  Range freed_block{};
};

// Nothing unless the call is found in that direction.
Result<std::optional<Origin>> trace_refusal(Scene& scene, Direction direction,
                                            const Refusal& refusal);

}  // namespace drec::origin
