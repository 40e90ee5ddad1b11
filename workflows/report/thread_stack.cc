#include "workflows/report/thread_stack.h"

#include <algorithm>
#include <csignal>
#include <deque>
#include <set>

#include "replayer/inspect/stack_walk.h"
#include "workflows/report/own_code.h"

namespace drec::reporting {
namespace {

constexpr std::size_t kInnerFrames = 192;
constexpr std::size_t kOuterFrames = 64;
// A stack grows in one direction, but for the jumps to those of handlers and coroutines.
constexpr int kMostJumps = 64;

StackWalk walk_from(const StoppedProcess& process, const Registers& registers) {
  return {registers, process.memory, process.files, process.modules};
}

}  // namespace

void take_stack(const StoppedProcess& process, const Registers& registers, ThreadReport& thread) {
  StackWalk walk = walk_from(process, registers);
  std::set<const Site*> inner;
  std::deque<const Site*> outer;
  const auto omit_one = [&] {
    thread.omitted_frames += outer.front()->frames.size();
    outer.pop_front();
  };
  for (int jumps = 0; jumps < kMostJumps;) {
    const Site& site = walk.site();
    if (thread.stack.size() < kInnerFrames) {
      thread.stack.insert(thread.stack.end(), site.frames.begin(), site.frames.end());
      inner.insert(&site);
    } else {
      outer.push_back(&site);
      if (outer.size() > kOuterFrames) omit_one();
    }
    const GuestAddress sp = walk.frame().sp();
    if (!walk.go_to_caller()) break;
    if (walk.frame().sp() <= sp) ++jumps;
  }
  if (thread.omitted_frames > 0) {
    while (outer.size() > 1 && inner.contains(outer.front())) omit_one();
    thread.omitted_at = thread.stack.size();
  }
  for (const Site* site : outer) {
    thread.stack.insert(thread.stack.end(), site->frames.begin(), site->frames.end());
  }
  thread.own_frame = find_own_frame(thread.stack);
}

const TakenSignal* find_unresolved(const StoppedProcess& process, const Registers& registers,
                                   std::span<const TakenSignal> signals, bool is_dying) {
  auto first = signals.end();
  StackWalk walk = walk_from(process, registers);
  for (std::size_t depth = 0; depth < kMaxStackFrames; ++depth) {
    const Frame& frame = walk.frame();
    if (frame.interrupted && (depth > 0 || is_dying)) {
      first = std::find_if(signals.begin(), first, [&](const TakenSignal& taken) {
        return taken.registers.ip() == frame.ip() && taken.registers.sp() == frame.sp();
      });
    }
    if (!walk.go_to_caller()) break;
  }
  return first == signals.end() ? nullptr : &*first;
}

bool is_stack_overflow(const StoppedProcess& process, const TakenSignal& fault) {
  StackWalk walk = walk_from(process, fault.registers);
  return is_stack_overflow(fault.signal, fault.registers,
                           walk.go_to_caller() ? walk.frame().sp() : GuestAddress{});
}

bool is_stack_overflow(const item::Signal& signal, const Registers& registers,
                       GuestAddress end_of_frame) {
  const GuestAddress sp = registers.sp();
  const GuestAddress end = end_of_frame.is_null() ? sp + kPageSize : end_of_frame;
  return signal.number == SIGSEGV && signal.origin == item::Signal::Origin::kFault &&
         signal.address != registers.ip() &&
         Range::between(sp - kPageSize, end).contains(signal.address);
}

}  // namespace drec::reporting
