#include "preload/runtime/runtime.h"

extern "C" bool drec_handle_call(drec::CallFrame* frame) {
  const drec::SharedState& shared = drec::shared_state();
  frame->events_before = shared.progress.current().events;
  if (frame->events_before >= shared.event_limit.load(std::memory_order_relaxed)) return false;
  return shared.mode == drec::RuntimeMode::kRecord ? record_call(*frame) : replay_call(*frame);
}
