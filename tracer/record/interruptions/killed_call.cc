#include "tracer/record/interruptions/killed_call.h"

#include "base/error.h"
#include "syscalls/table.h"
#include "tracer/record/supervised_call.h"

namespace drec {
namespace {

// The consequences of the others cannot be found out from a dying task, and no longer matter.
bool can_be_concluded(Handling handling) {
  return !needs_supervisor(handling) || handling == Handling::kVmsplice;
}

}  // namespace

Result<> log_call_cut_by_kill(StoppedGuest& guest) {
  const Registers registers = DREC_TRY(guest.stopped.registers());
  if (const auto* call = std::get_if<InCall>(&guest.task.activity)) {
    if (!can_be_concluded(call->row->handling)) return {};
    // A call that was killed at its entry keeps the result that the kernel starts out with.
    const auto result = static_cast<std::int64_t>(registers.rax);
    if (has_just_left_gate(registers) && result != -ENOSYS)
      DREC_TRY(handle_call_exit(guest, result));
  } else if (const std::optional<CallInRuntime> found = guest.space.runtime.find_call(registers)) {
    if (!std::holds_alternative<InGuest>(guest.task.activity) || !found->result) return {};
    if (!guest.task.may_own_runtime_frame) return {};
    if (!can_be_concluded(find_row(requested_call(found->site)).handling)) return {};
    DREC_TRY(take_over_at_signal(guest, *found));
  }
  return std::holds_alternative<InCall>(guest.task.activity) ? interrupt_call(guest) : Result<>{};
}

}  // namespace drec
