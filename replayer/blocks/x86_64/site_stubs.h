// The code that makes a guest note each site that it passes.
#pragma once

#include <optional>

#include "base/bytes.h"
#include "replayer/blocks/instrumented_code.h"

namespace drec {

// One passage of a site, with the state before it.
struct SitePass {
  std::uint64_t slot_sum = 0;  // Of the words in the thread's HashSlots.
  std::uint64_t tally = 0;
  std::uint64_t site = 0;  // Its number in the address space.
  bool operator==(const SitePass&) const = default;
};

// It lies below 2 GiB, with a small stack under it.
struct TraceState {
  std::uint64_t guest_stack = 0;
  GuestAddress next_pass;
  GuestAddress slots;
};

// An upper bound.
std::uint64_t stub_bytes_for(const CodeModule& module);

// Gives the stubs for `origin`, and makes each site in `text` jump to its own. `text` holds the
// module's range. Nothing if a site is no instruction of `drec cc`'s.
std::optional<Bytes> make_stubs(const CodeModule& module, std::uint32_t first_site,
                                GuestAddress origin, GuestAddress state, MutableByteView text);

// For a task that has met the end of its buffer.
inline void continue_buffer_at(GuestAddress next_pass, Registers& registers) {
  registers.rcx = next_pass.value();
}

}  // namespace drec
