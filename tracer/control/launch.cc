#include "tracer/control/launch.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <sched.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <memory>
#include <system_error>

#include "base/descriptor_limit.h"
#include "base/error.h"
#include "base/kernel_features.h"
#include "base/text.h"

namespace drec {
namespace {

enum class Step { kDescriptors, kDirectory, kCounter, kExec };

struct ChildFailure {
  Step step;
  int code;
};

struct Briefing {
  const LaunchOptions& options;
  std::vector<char*> arguments;
  std::vector<char*> environment;
  pid_t parent = getpid();
  std::atomic<std::uint32_t> is_traced = 0;  // A futex.
  std::optional<ChildFailure> failure{};
};

struct alignas(16) Stack {
  std::array<std::uint8_t, 64 << 10> bytes;
};

std::vector<char*> pointers_to(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

bool arrange_descriptors(const LaunchOptions& options) {
  const StandardDescriptors& wanted = options.descriptors;
  std::array<int, 3> sources{wanted.input, wanted.output, wanted.error};
  // Through copies, since one source may be another's target.
  for (int target = 0; target < 3; ++target) {
    if (sources[target] == target) continue;
    sources[target] = fcntl(sources[target], F_DUPFD_CLOEXEC, 3);
    if (sources[target] < 0) return false;
  }
  for (int target = 0; target < 3; ++target) {
    if (sources[target] != target && dup2(sources[target], target) < 0) return false;
  }
  // Detached guests run beside threads that may open files without O_CLOEXEC, as std::ifstream
  // does.
  if (options.isolated || options.detached) {
    constexpr unsigned kOnExec = 4;  // CLOSE_RANGE_CLOEXEC
    syscall(SYS_close_range, options.isolated ? 1U : 3U, ~0U, kOnExec);
  }
  return true;
}

ChildFailure become_program(const LaunchOptions& options, char* const* arguments,
                            char* const* environment) {
  if (!arrange_descriptors(options)) return {Step::kDescriptors, errno};
  if (!options.directory.empty() && chdir(options.directory.c_str()) != 0) {
    return {Step::kDirectory, errno};
  }
  if (options.isolated || options.detached) setsid();
  if (!options.isolated) restore_descriptor_limit();
  constexpr unsigned kOnlyAsk = 0xffff'ffff;
  if (options.fixes_layout) personality(personality(kOnlyAsk) | ADDR_NO_RANDOMIZE);
  if (prctl(PR_SET_TSC, PR_TSC_SIGSEGV) != 0) return {Step::kCounter, errno};
  execve(options.program.c_str(), arguments, environment);
  return {Step::kExec, errno};
}

// The child shares the launching thread's memory until its exec, errno included. So it allocates
// and locks nothing, and changes errno only once that thread has no more use for it.
int run_child(void* shared) {
  Briefing& briefing = *static_cast<Briefing*>(shared);
  // Until it is traced, nothing else ends it with drec.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != briefing.parent) return 1;
  while (briefing.is_traced == 0) {
    syscall(SYS_futex, &briefing.is_traced, FUTEX_WAIT_PRIVATE, 0, nullptr);
  }
  prctl(PR_SET_PDEATHSIG, 0);
  briefing.failure =
      become_program(briefing.options, briefing.arguments.data(), briefing.environment.data());
  return 1;
}

Error explain(ChildFailure failed, const LaunchOptions& options) {
  switch (failed.step) {
    case Step::kDescriptors:
      return system_failure("give the guest its standard descriptors", failed.code);
    case Step::kDirectory:
      return system_failure("enter the folder " + printable(options.directory), failed.code);
    case Step::kCounter:
      return system_failure("trap the time-stamp counter with prctl(PR_SET_TSC)", failed.code);
    case Step::kExec:
      break;
  }
  if (failed.code == ENOENT) {
    return make_error(ErrorKind::kCommandNotFound,
                      "cannot run {}: its interpreter was not found; install it, or correct the "
                      "file's #! line",
                      printable(options.program));
  }
  return {ErrorKind::kNotExecutable,
          system_failure("run " + printable(options.program), failed.code).message};
}

Result<> seize(LiveTid pid, bool follows_tree) {
  constexpr long kTree =
      PTRACE_O_TRACEEXIT | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE;
  const long options =
      PTRACE_O_EXITKILL | PTRACE_O_TRACEEXEC | PTRACE_O_TRACESYSGOOD | (follows_tree ? kTree : 0);
  if (ptrace(PTRACE_SEIZE, raw(pid), nullptr, options) == 0) return {};
  return failure(
      "cannot trace the guest: {}; this machine must allow ptrace, and drec doctor says what "
      "forbids it",
      std::generic_category().message(errno));
}

// Nothing, if the child died before its exec.
Result<std::optional<StoppedTask>> wait_for_exec(RunningTask running) {
  for (Until until = Until::kSignal;;) {
    TaskChange change = DREC_TRY(Waiter::wait_for(running));
    auto* stopped = std::get_if<TaskStopped>(&change);
    if (stopped == nullptr) return std::optional<StoppedTask>{};
    if (std::holds_alternative<SyscallExit>(stopped->stop)) {
      return std::optional{std::move(stopped->task)};
    }
    if (std::holds_alternative<Execed>(stopped->stop)) until = Until::kSyscall;
    // All signals are blocked, so this is SIGSTOP, which is dropped, or a failed exec's SIGSEGV.
    const auto* arrived = std::get_if<SignalArrived>(&stopped->stop);
    const int signal = arrived != nullptr && is_fault(arrived->info) ? arrived->info.si_signo : 0;
    running = DREC_TRY(std::move(stopped->task).resume(until, signal));
  }
}

SignalSet to_signal_set(const sigset_t& signals) {
  SignalSet set = 0;
  for (int number = 1; number <= 64; ++number) {
    if (sigismember(&signals, number) == 1) set |= signal_bit(number);
  }
  return set;
}

}  // namespace

Child::~Child() {
  if (!exists_) return;
  kill();
  siginfo_t report{};
  while (waitid(P_PID, raw(pid_), &report, WEXITED | __WALL) == 0 &&
         report.si_code == CLD_TRAPPED) {
    ptrace(PTRACE_CONT, raw(pid_), nullptr, nullptr);
  }
}

void Child::kill() const {
  if (exists_) ::kill(raw(pid_), SIGKILL);
}

Result<Launched> launch(const LaunchOptions& options) {
  DREC_TRY(check_disabled_features());
  Briefing briefing{options, pointers_to(options.arguments), pointers_to(options.environment)};
  const auto stack = std::make_unique_for_overwrite<Stack>();
  // A fork would copy this process's page tables, and make all its threads fault on each page.
  // The child inherits this thread's mask, so no handler of the host program runs in it.
  const pid_t pid = clone(run_child, stack->bytes.end(), CLONE_VM | SIGCHLD, &briefing);
  if (pid < 0) return system_failure("start a process");

  Child child{LiveTid{pid}};
  DREC_TRY(seize(child.pid(), options.follows_tree));
  briefing.is_traced = 1;
  syscall(SYS_futex, &briefing.is_traced, FUTEX_WAKE_PRIVATE, 1);
  std::optional<StoppedTask> task = DREC_TRY(wait_for_exec(RunningTask{child.pid()}));
  if (task) {
    DREC_TRY(task->set_blocked_signals(to_signal_set(options.blocked_signals)));
    return Launched{std::move(child), std::move(*task)};
  }
  if (briefing.failure) return explain(*briefing.failure, options);
  return make_error(ErrorKind::kNotExecutable,
                    "cannot run {}: it was killed while the kernel loaded it; check that the file "
                    "is whole and fits the memory limits",
                    printable(options.program));
}

}  // namespace drec
