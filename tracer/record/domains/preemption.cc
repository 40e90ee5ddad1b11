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

  PositionTaker& positions = guest.space.positions;
  if (!task.preemption) {
    const bool is_strict = guest.space.domain->slice_is_strict;
    task.preemption = Approach::looking_for_spin(is_strict ? Approach::Clock::now()
                                                           : positions.next_affordable());
  }
  if (!DREC_TRY(task.preemption->advance(guest.stopped, guest.space))) return {};
  const bool was_spinning = task.preemption->has_found_spin(guest.space.memory);
  DREC_TRY(task.preemption->take_position(guest.stopped, guest.space));
  guest.stopped.set_registers(about_to_run(registers));
  if (was_spinning) positions.waive_last_cost();  // It had nothing better to do.
  guest.recorder.scheduler->note_preempted(task, {positions.changed_pages(), was_spinning});
  return {};
}

}  // namespace drec
