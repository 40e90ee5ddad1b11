#include "tracer/record/domains/preemption.h"

#include "base/error.h"
#include "tracer/record/supervised_call.h"

namespace drec {

Result<bool> is_at_rest(StoppedGuest& guest) {
  return std::holds_alternative<InGuest>(guest.task.activity) && !guest.task.held &&
         !has_run_since_resumed(DREC_TRY(guest.stopped.registers()));
}

Result<> preempt(StoppedGuest& guest) {
  RecordedTask& task = guest.task;
  if (!std::holds_alternative<InGuest>(task.activity) || DREC_TRY(is_at_rest(guest))) return {};
  guest.space.stream.request_stop();
  const Registers registers = DREC_TRY(guest.stopped.registers());
  if (const std::optional<CallInRuntime> call = guest.space.runtime.find_call(registers)) {
    task.preemption.reset();
    return call->result ? take_over_at_signal(guest, *call) : take_over_call(guest, *call);
  }

  if (!task.preemption) task.preemption.emplace(guest.space.positions.next_affordable());
  if (!DREC_TRY(task.preemption->advance(guest.stopped, guest.space))) return {};
  DREC_TRY(task.preemption->take_position(guest.stopped, guest.space));
  guest.stopped.set_registers(about_to_run(registers));

  // One that waits for a lock changes little more than its stack.
  constexpr std::size_t kPagesOfSpinning = 2;
  const bool has_worked = guest.space.positions.changed_pages() > kPagesOfSpinning;
  task.slices_worked = has_worked ? task.slices_worked + 1 : 0;
  return {};
}

}  // namespace drec
