// What entry.S calls.
#include "preload/runtime/runtime.h"

namespace drec {

extern "C" Next drec_before_call(CallFrame* frame) {
  const SharedState& shared = shared_state();
  frame->events_before = shared.progress.current().events;
  if (frame->events_before >= shared.event_limit.load(std::memory_order_relaxed)) {
    return Next::kLeaveToSupervisor;
  }
  return shared.mode == RuntimeMode::kRecord ? begin_recording(*frame) : replay_call(*frame);
}

extern "C" Next drec_after_call(CallFrame* frame) { return finish_recording(*frame); }

extern "C" std::uint64_t drec_hash_page(GuestAddress page) {
  return XXH3_128bits_withSeed(pointer_to(page), kPageSize, page.value()).low64;
}

}  // namespace drec
