#include "replayer/inspect/stack_walk.h"

#include "replayer/inspect/call_frame_rules.h"
#include "replayer/inspect/x86_64/infer_caller.h"
#include "replayer/inspect/x86_64/signal_frame.h"

namespace drec {
namespace {

// A handler may run on a stack of its own, and a signal may come after a jump to address 0.
bool may_be_caller(const Frame& caller, const Frame& callee) {
  if (caller.interrupted) return true;
  return !caller.ip().is_null() && (caller.sp() != callee.sp() || caller.ip() != callee.ip());
}

}  // namespace

StackWalk::StackWalk(const Registers& registers, const MemoryReader& memory,
                     std::span<const LoadedFile> files, Modules& modules)
    : memory_(memory), files_(files), modules_(modules) {
  enter({frame_registers(registers), /*interrupted=*/true});
}

bool StackWalk::go_to_caller() {
  const std::optional<Frame> caller = is_restorer_ ? interrupted_frame(frame_, memory_)
                                      : site_->rules
                                          ? caller_by_rules(frame_, *site_->rules, memory_)
                                          : infer_caller(frame_, memory_);
  if (!caller || !may_be_caller(*caller, frame_)) return false;
  enter(*caller);
  return true;
}

void StackWalk::enter(const Frame& frame) {
  frame_ = frame;
  const auto [known, is_new] = restorers_.try_emplace(frame.ip());
  if (is_new) known->second = is_signal_restorer(frame.ip(), memory_);
  is_restorer_ = known->second;
  // A return address may belong to the next line, or after a call that never returns, to the next
  // function.
  site_ =
      &modules_.site_at(files_, frame.interrupted || is_restorer_ ? frame.ip() : frame.ip() - 1);
}

}  // namespace drec
