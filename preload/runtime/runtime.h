// The runtime: it records and replays calls inside the guest, with no stop.
//
// It has no libc, uses general registers only, and never checks a guest's pointer. Whatever it
// cannot finish it simply leaves, by saying so or by faulting. The supervisor then finds the
// call in its frame and goes on from there.
#pragma once

#include <cstddef>
#include <cstdint>

#include "preload/shared_state.h"

// In x86_64/entry.S.
extern "C" std::int64_t drec_issue_own_call(std::uint64_t a, std::uint64_t b, std::uint64_t c,
                                            std::uint64_t d, std::uint32_t number);

namespace drec {

inline SharedState& shared_state() { return *reinterpret_cast<SharedState*>(DREC_SHARED_STATE); }

inline std::uint8_t* pointer_to(GuestAddress address) {
  return reinterpret_cast<std::uint8_t*>(address.value());
}

// What entry.S is to do.
enum class Next : std::uint8_t {
  kLeaveToSupervisor,
  kReturn,  // The call is committed, and `frame.result` is set.
  kIssueCall,
};

// A wrong "no" costs only time: the supervisor interrupts the call, and goes on with it.
bool is_likely_to_block(const Row& row, const Call& call);

bool needs_steadying(const Row& row, const Call& call);

Next begin_recording(CallFrame& frame);
Next finish_recording(CallFrame& frame);
Next replay_call(CallFrame& frame);

}  // namespace drec
