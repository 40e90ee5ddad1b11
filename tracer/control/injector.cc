#include "tracer/control/injector.h"

#include <sys/syscall.h>
#include <unistd.h>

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

Result<> Injector::save() {
  if (saved_) return {};
  const Registers registers = DREC_TRY(task_.registers());
  saved_ = Saved{registers, DREC_TRY(task_.blocked_signals())};
  return task_.set_blocked_signals(~SignalSet{0});
}

Result<Stop> Injector::run_to_next_stop() {
  for (;;) {
    const RunningTask running = DREC_TRY(std::move(task_).resume(Until::kSyscall));
    TaskStopped stopped = DREC_TRY(Waiter::wait_for_stop(running));
    task_ = std::move(stopped.task);
    const auto* arrived = std::get_if<SignalArrived>(&stopped.stop);
    if (arrived == nullptr || arrived->info.si_signo != SIGSTOP) return stopped.stop;
    owes_sigstop_ = true;
  }
}

Result<std::int64_t> Injector::issue(const Call& call) {
  DREC_TRY(save());
  task_.set_registers(issuing(saved_->registers, call, instruction_));
  // The first exit stop may belong to an emulated call that the task had stopped in.
  for (bool entered = false;;) {
    const Stop stop = DREC_TRY(run_to_next_stop());
    entered |= std::holds_alternative<SyscallEntry>(stop);
    if (const auto* exit = std::get_if<SyscallExit>(&stop)) {
      if (entered && !is_restart(exit->result)) return exit->result;
    } else if (const auto* arrived = std::get_if<SignalArrived>(&stop)) {
      return failure("a call that drec made in the guest raised {}",
                     signal_name(arrived->info.si_signo));
    }
  }
}

Result<std::optional<siginfo_t>> Injector::take_pending_signal(int number) {
  DREC_TRY(save());
  DREC_TRY(task_.set_blocked_signals(~signal_bit(number)));
  // The task gets as far as this call only if the signal is gone.
  task_.set_registers(issuing(saved_->registers, {SYS_getpid}, instruction_));
  std::optional<siginfo_t> taken;
  for (bool done = false; !done;) {
    const Stop stop = DREC_TRY(run_to_next_stop());
    if (const auto* arrived = std::get_if<SignalArrived>(&stop)) taken = arrived->info;
    done = taken || std::holds_alternative<SyscallExit>(stop);
  }
  DREC_TRY(task_.set_blocked_signals(~SignalSet{0}));
  return taken;
}

// Sending the signal itself would put it behind others of its number, or merge it with one.
Result<> Injector::stop_for_signal(const siginfo_t& info) {
  if (!task_.is_at_signal()) {
    constexpr int kCarrier = SIGSTKFLT;  // Linux never sends it.
    const auto send_carrier = [&] { return syscall(SYS_tkill, raw(tid()), kCarrier) == 0; };
    if (!send_carrier()) return system_failure("signal the guest");
    const std::optional<siginfo_t> carrier = DREC_TRY(take_pending_signal(kCarrier));
    if (!carrier) return failure("a signal that drec sent to the guest was lost");
    // It names no sender if the user's queue was full, and another if the guest had one pending.
    if (carrier->si_pid != 0 && carrier->si_pid != getpid()) send_carrier();
  }
  return task_.set_signal_info(info);
}

}  // namespace drec
