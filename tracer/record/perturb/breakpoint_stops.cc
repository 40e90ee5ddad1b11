#include "tracer/record/perturb/breakpoint_stops.h"

#include "base/error.h"
#include "tracer/record/chaos/code_points.h"
#include "tracer/record/faults/allocators.h"
#include "tracer/record/perturb/x86_64/breakpoint_instruction.h"
#include "tracer/record/signals/signal_hold.h"

namespace drec {

bool has_hit_breakpoint(const StoppedGuest& guest, const siginfo_t& trap,
                        const Registers& registers) {
  const GuestAddress address = breakpoint_behind(registers);
  // A step over an instruction of one byte ends at the same place.
  return trap.si_signo == SIGTRAP && trap.si_code != TRAP_TRACE &&
         guest.task.passing_breakpoint != address && guest.space.breakpoints.at(address) != nullptr;
}

Result<int> handle_breakpoint(StoppedGuest& guest) {
  Registers registers = DREC_TRY(guest.stopped.registers());
  const GuestAddress address = breakpoint_behind(registers);
  registers.set_ip(address);
  guest.stopped.set_registers(registers);
  guest.task.passing_breakpoint = address;
  // The task comes here again when the handler returns.
  if (guest.task.held && can_rest_here(guest, registers)) return release_at_position(guest);

  switch (const Breakpoint breakpoint = *guest.space.breakpoints.at(address); breakpoint.use) {
    case Breakpoint::Use::kChaos:
      DREC_TRY(pass_code_point(guest, registers, breakpoint.label));
      break;

    case Breakpoint::Use::kAllocation:
      DREC_TRY(offer_allocation(guest, breakpoint.label));
      break;

    case Breakpoint::Use::kProgramEntry:
      DREC_TRY(guest.space.breakpoints.remove({address, 1}));
      DREC_TRY(watch_allocators(guest));
      break;
  }
  return 0;
}

Result<> prepare_to_pass_breakpoint(StoppedGuest& guest, int signal) {
  std::optional<GuestAddress>& passing = guest.task.passing_breakpoint;
  if (!passing) return {};
  if (signal == 0 && std::holds_alternative<InGuest>(guest.task.activity) &&
      DREC_TRY(guest.stopped.registers()).ip() == *passing &&
      guest.space.breakpoints.at(*passing) != nullptr) {
    return guest.space.breakpoints.lift(*passing);
  }
  passing.reset();
  return {};
}

bool can_rest_here(const StoppedGuest& guest, const Registers& registers) {
  return !guest.space.patcher.is_in_detour(registers);
}

Result<> rest_here(StoppedGuest& guest) {
  const Registers registers = DREC_TRY(guest.stopped.registers());
  DREC_TRY(guest.space.positions.take(guest.stopped, std::nullopt, CpuClock{}));
  guest.stopped.set_registers(about_to_run(registers));
  return {};
}

}  // namespace drec
