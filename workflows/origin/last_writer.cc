#include "workflows/origin/last_writer.h"

#include "base/error.h"

namespace drec::origin {
namespace {

constexpr int kStepsBeforeLeap = 40;
constexpr int kMostMoves = 2000;
constexpr std::uint64_t kLargestFunction = 1 << 20;

// No watchpoint serves for a register. But while a thread is in a function, it can change only at
// these instructions.
std::vector<GuestAddress> places_of_change(const Scene& scene, Range function,
                                           const Holder& holder) {
  std::vector<GuestAddress> places{function.start};
  for (GuestAddress at = function.start; at < function.end();) {
    const GuestInstruction instruction = scene.decode(at);
    if (instruction.bytes.empty()) break;
    if (may_write(instruction, holder)) places.push_back(at);
    at = instruction.end();
    if (instruction.is_call && !holder.survives_calls()) places.push_back(at);
  }
  return places;
}

// To the last of them. False if the value is not there: the function has parts elsewhere, or an
// exception has landed in it.
Result<bool> leap(Scene& scene, Range function, const Holder& holder) {
  const Registers after = scene.registers();
  const auto is_same_thread = [&](const Registers& registers, const MemoryReader&) {
    return registers.thread_pointer() == after.thread_pointer();
  };
  if (!DREC_TRY(scene.go_to_any(Direction::kBackward, places_of_change(scene, function, holder),
                                is_same_thread))) {
    return false;
  }
  if (may_write(scene.instruction(), holder) && !DREC_TRY(scene.step(Direction::kForward))) {
    return false;
  }
  return holder.value_in(scene.registers()) == holder.value_in(after);
}

// Most writers are a few steps away.
Result<bool> go_back_to_register_write(Scene& scene, const Holder& holder) {
  for (int moves = 0, steps = 0; moves < kMostMoves; ++moves) {
    if (!DREC_TRY(scene.step(Direction::kBackward))) return false;
    const GuestInstruction undone = scene.instruction();
    if (may_write(undone, holder)) return true;

    const bool passes_call = is_return(undone) && holder.survives_calls();
    if (!passes_call && ++steps < kStepsBeforeLeap) continue;
    steps = 0;
    if (passes_call && !DREC_TRY(scene.step(Direction::kForward))) return false;
    const Range function = scene.function();
    const bool may_leap = !function.empty() && function.size <= kLargestFunction &&
                          function.start != scene.registers().ip();
    if (may_leap && !DREC_TRY(leap(scene, function, holder))) return false;
    if (!may_leap && passes_call) DREC_TRY(scene.step(Direction::kBackward));
  }
  return false;
}

}  // namespace

Result<bool> go_back_to_writer(Scene& scene, const Holder& holder) {
  if (!holder.is_memory()) return go_back_to_register_write(scene, holder);
  // One debug register watches no more than an aligned word.
  const Range word{GuestAddress{holder.bytes.start.value() & ~std::uint64_t{7}}, 8};
  return scene.go_back_to_write(holder.bytes.intersection(word));
}

}  // namespace drec::origin
