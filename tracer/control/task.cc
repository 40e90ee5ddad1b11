#include "tracer/control/task.h"

#include <sched.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include <linux/audit.h>
#include <sys/uio.h>
#include <algorithm>

#include "base/descriptor.h"
#include "base/error.h"
#include "base/process_maps.h"
#include "base/text.h"

namespace drec {
namespace {

constexpr int kSyscallStop = SIGTRAP | 0x80;  // With PTRACE_O_TRACESYSGOOD.

template <typename Address, typename Data>
Result<> request(__ptrace_request what, LiveTid tid, Address address, Data data,
                 const char* doing) {
  if (ptrace(what, raw(tid), address, data) < 0) return system_failure(doing);
  return {};
}

__ptrace_request request_for(Until until) {
  switch (until) {
    case Until::kSignal:
      return PTRACE_CONT;
    case Until::kSyscall:
      return PTRACE_SYSCALL;
    case Until::kEmulatedSyscall:
      return PTRACE_SYSEMU;
    case Until::kStep:
      return PTRACE_SINGLESTEP;
    case Until::kEmulatedStep:
      return PTRACE_SYSEMU_SINGLESTEP;
    case Until::kContinued:
      break;
  }
  return PTRACE_LISTEN;
}

// SIGKILL moves a stopped task on to its Exiting stop, where requests succeed again.
bool reports_exit(const siginfo_t& info) {
  return info.si_signo == SIGTRAP && info.si_code == (SIGTRAP | PTRACE_EVENT_EXIT << 8);
}

Result<Stop> decode_stop(LiveTid tid, int status) {
  const int signal = status & 0xff;
  const int event = status >> 8;
  if (event >= PTRACE_EVENT_FORK && event <= PTRACE_EVENT_EXEC) {
    unsigned long message = 0;
    siginfo_t info{};
    DREC_TRY(request(PTRACE_GETEVENTMSG, tid, nullptr, &message, "read the guest's new task"));
    // Afterwards, since the message of an Exiting stop is a status.
    DREC_TRY(request(PTRACE_GETSIGINFO, tid, nullptr, &info, "read the guest's new task"));
    if (reports_exit(info)) return failure("the guest has left its call");
    const auto other = static_cast<LiveTid>(message);
    return event == PTRACE_EVENT_EXEC ? Stop{Execed{other}} : Stop{Cloned{other}};
  }
  if (event == PTRACE_EVENT_EXIT) return Stop{Exiting{}};
  if (event == PTRACE_EVENT_STOP) {
    return signal == SIGTRAP ? Stop{Interrupted{}} : Stop{GroupStop{signal}};
  }
  if (signal == kSyscallStop) {
    __ptrace_syscall_info call{};
    DREC_TRY(request(PTRACE_GET_SYSCALL_INFO, tid, sizeof call, &call, "read the guest's call"));
    if (call.op == PTRACE_SYSCALL_INFO_NONE) return failure("the guest has left its call");
    if (call.op == PTRACE_SYSCALL_INFO_EXIT) return Stop{SyscallExit{call.exit.rval}};
    return Stop{SyscallEntry{.legacy = (call.arch & __AUDIT_ARCH_64BIT) == 0}};
  }
  SignalArrived arrived{};
  DREC_TRY(request(PTRACE_GETSIGINFO, tid, nullptr, &arrived.info, "read the guest's signal"));
  if (reports_exit(arrived.info)) return failure("the guest has left its signal");
  return Stop{arrived};
}

}  // namespace

// This fails only if the task has died, which ends the wait as well.
void RunningTask::interrupt() const { ptrace(PTRACE_INTERRUPT, raw(tid_), nullptr, nullptr); }

void RunningTask::let_go_if_exiting() const { ptrace(PTRACE_CONT, raw(tid_), nullptr, nullptr); }

char RunningTask::state() const {
  const Result<std::string> status =
      read_whole_file(proc_path(tid_, fmt::format("task/{}/stat", raw(tid_))));
  // It follows the name, which ends at the last bracket.
  const std::size_t bracket = status ? status->rfind(") ") : std::string::npos;
  return bracket == std::string::npos ? 'X' : (*status)[bracket + 2];
}

void RunningTask::wait_until_state(std::string_view states) const {
  for (char now = state(); now != 'X' && now != 'Z' && states.find(now) == std::string_view::npos;
       now = state()) {
    sched_yield();
  }
}

Result<Registers> StoppedTask::registers() {
  if (!registers_) {
    Registers read{};
    DREC_TRY(request(PTRACE_GETREGS, tid_, nullptr, &read, "read the guest's registers"));
    registers_ = read;
  }
  return *registers_;
}

void StoppedTask::set_registers(const Registers& registers) {
  registers_ = registers;
  registers_changed_ = true;
}

Result<Bytes> StoppedTask::register_set(int set, std::uint64_t size) const {
  constexpr std::uint64_t kAboveAnySet = std::uint64_t{64} << 10;
  Bytes bytes(std::min(size, kAboveAnySet));
  iovec out{bytes.data(), bytes.size()};
  DREC_TRY(request(PTRACE_GETREGSET, tid_, long{set}, &out, "read the guest's registers"));
  bytes.resize(out.iov_len);
  return bytes;
}

Result<SignalSet> StoppedTask::blocked_signals() const {
  SignalSet signals = 0;
  DREC_TRY(request(PTRACE_GETSIGMASK, tid_, sizeof signals, &signals, "read the signal mask"));
  return signals;
}

Result<> StoppedTask::set_blocked_signals(SignalSet signals) const {
  return request(PTRACE_SETSIGMASK, tid_, sizeof signals, &signals, "set the signal mask");
}

Result<> StoppedTask::set_signal_info(const siginfo_t& info) const {
  return request(PTRACE_SETSIGINFO, tid_, nullptr, &info, "give the guest its signal");
}

bool StoppedTask::was_killed() const {
  siginfo_t info{};
  if (ptrace(PTRACE_GETSIGINFO, raw(tid_), nullptr, &info) < 0) return errno == ESRCH;
  return reports_exit(info);
}

Result<RunningTask> StoppedTask::resume(Until until, int signal) && {
  if (registers_changed_) {
    DREC_TRY(request(PTRACE_SETREGS, tid_, nullptr, &*registers_, "set the guest's registers"));
  }
  DREC_TRY(request(request_for(until), tid_, nullptr, long{signal}, "resume the guest"));
  return RunningTask{tid_, leads_threads_};
}

Result<TaskChange> Waiter::wait_for_any() { return *DREC_TRY(wait(std::nullopt, 0)); }

Result<std::optional<TaskChange>> Waiter::look_for_any() { return wait(std::nullopt, WNOHANG); }

Result<TaskChange> Waiter::wait_for(RunningTask task) {
  if (!task.leads_threads_) return *DREC_TRY(wait(task.tid(), WNOWAIT));
  constexpr unsigned kLooksBetweenChecks = 256;
  for (unsigned looks = 1;; ++looks) {
    sched_yield();
    if (std::optional<TaskChange> change = DREC_TRY(wait(task.tid(), WNOWAIT | WNOHANG))) {
      if (auto* stopped = std::get_if<TaskStopped>(&*change))
        stopped->task.note_that_it_leads_threads();
      return *std::move(change);
    }
    if (looks % kLooksBetweenChecks == 0 && task.state() == 'Z')
      return {TaskDied{task.tid(), true, SIGKILL}};
  }
}

Result<TaskStopped> Waiter::wait_for_stop(RunningTask task) {
  TaskChange change = DREC_TRY(wait_for(task));
  if (const auto* died = std::get_if<TaskDied>(&change)) {
    return failure("the guest was ended from outside, by {}",
                   died->killed ? signal_name(died->code) : "an exit");
  }
  if (std::holds_alternative<Exiting>(std::get<TaskStopped>(change).stop)) {
    return failure("the guest was ended from outside");
  }
  return std::get<TaskStopped>(std::move(change));
}

Result<std::optional<TaskChange>> Waiter::wait(std::optional<LiveTid> tid, int options) {
  using Found = std::optional<TaskChange>;
  options |= WEXITED | __WALL | __WNOTHREAD;
  for (;;) {
    siginfo_t report{};
    if (waitid(tid ? P_PID : P_ALL, tid ? raw(*tid) : 0, &report, options) != 0) {
      if (errno == EINTR) continue;
      if (errno == ECHILD && (options & WNOHANG) != 0) return Found{};
      return system_failure("wait for the guest");
    }
    if (report.si_pid == 0) return Found{};
    const LiveTid changed{report.si_pid};
    if (report.si_code != CLD_TRAPPED && report.si_code != CLD_STOPPED) {
      return Found{TaskDied{changed, report.si_code != CLD_EXITED, report.si_status}};
    }
    StoppedTask task{changed};
    const Result<Stop> stop = decode_stop(changed, report.si_status);
    if (stop) {
      const auto* arrived = std::get_if<SignalArrived>(&*stop);
      task.is_at_signal_ = arrived != nullptr && !is_handler_entry(arrived->info);
      return Found{TaskStopped{std::move(task), *stop}};
    }
    if (!task.was_killed()) return stop.error();
  }
}

}  // namespace drec
