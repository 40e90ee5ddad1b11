#include "tracer/control/injector.h"

#include "base/error.h"
#include "base/text.h"
#include "tracer/control/x86_64/call_state.h"

namespace drec {

Injector::~Injector() {
  if (!saved_) return;
  task_.set_registers(saved_->registers);
  // This fails only if the task was killed, which the next use of it will show.
  static_cast<void>(task_.set_blocked_signals(saved_->blocked_signals));
  if (owes_sigstop_) kill(raw(task_.tid()), SIGSTOP);
}

Result<std::uint64_t> Injector::successful(std::string_view doing,
                                           const Result<std::int64_t>& result) {
  if (!result) return result.error();
  if (is_error(*result)) return system_failure(doing, static_cast<int>(-*result));
  return static_cast<std::uint64_t>(*result);
}

Result<std::int64_t> Injector::issue(const Call& call) {
  if (!saved_) {
    const Registers registers = DREC_TRY(task_.registers());
    saved_ = Saved{registers, DREC_TRY(task_.blocked_signals())};
    DREC_TRY(task_.set_blocked_signals(~SignalSet{0}));
  }
  task_.set_registers(issuing(saved_->registers, call, instruction_));
  // The first exit stop may belong to an emulated call that the task had stopped in.
  for (bool entered = false;;) {
    const RunningTask running = DREC_TRY(std::move(task_).resume(Until::kSyscall));
    TaskStopped stopped = DREC_TRY(Waiter::wait_for_stop(running));
    task_ = std::move(stopped.task);
    entered |= std::holds_alternative<SyscallEntry>(stopped.stop);
    if (const auto* exit = std::get_if<SyscallExit>(&stopped.stop)) {
      if (entered && !is_restart(exit->result)) return exit->result;
    } else if (const auto* arrived = std::get_if<SignalArrived>(&stopped.stop)) {
      if (arrived->info.si_signo != SIGSTOP) {
        return failure("a call that drec made in the guest raised {}",
                       signal_name(arrived->info.si_signo));
      }
      owes_sigstop_ = true;
    }
  }
}

}  // namespace drec
