#include "replayer/host_process.h"

#include <asm/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>

#include "base/descriptor_limit.h"
#include "base/error.h"
#include "base/process_maps.h"
#include "base/text.h"
#include "base/x86_64/own_traps.h"
#include "replayer/x86_64/confinement.h"
#include "tracer/control/x86_64/traps.h"

namespace drec {
namespace {

// As the routine `issue_calls` reads it.
struct ListedCall {
  std::uint64_t number;
  std::array<std::uint64_t, 6> args;
  std::int64_t harmless_result;
};
static_assert(sizeof(ListedCall) == 64);

constexpr std::size_t kMostListedCalls = 64;
static_assert(kMostListedCalls * sizeof(ListedCall) <= sizeof(SharedState::scratch) / 2);

bool receives_file(const HostCalls::Entry& entry) { return entry.file != nullptr; }

// The owner will kill it, so the host's word for its id is not enough.
Result<Child> own_fork(std::int64_t result) {
  siginfo_t ignored{};
  const auto pid = static_cast<pid_t>(result);
  if (is_error(result) || waitid(P_PID, pid, &ignored, WEXITED | WNOHANG | WNOWAIT | __WALL) != 0) {
    return system_failure("copy the replay's process", is_error(result) ? -pid : errno);
  }
  return Child{LiveTid{pid}};
}

}  // namespace

HostProcess::HostProcess(Child child, StoppedTask task, RemoteMemory memory, GuestRuntime runtime,
                         Heritage heritage)
    : child_(std::move(child)),
      task_(std::move(task)),
      memory_(std::move(memory)),
      runtime_(std::move(runtime)),
      heritage_(std::move(heritage)) {
  make_room_for_descriptors(memory_.file().get());  // All lower ones are in use.
}

Result<HostProcess> HostProcess::start() {
  const FileChannel::Ends ends = DREC_TRY(FileChannel::create());
  // Any program would do, since it never runs an instruction. This one is sure to exist.
  LaunchOptions options{
      .program = "/proc/self/exe", .arguments = {"drec-replay"}, .isolated = true};
  static_assert(kHostChannel == STDIN_FILENO);
  options.descriptors.input = ends.for_host.get();
  sigfillset(&options.blocked_signals);
  auto [child, task] = DREC_TRY(launch(options));
  RemoteMemory memory = DREC_TRY(RemoteMemory::open(child.pid()));
  GuestRuntime runtime = DREC_TRY(GuestRuntime::load(task, memory, RuntimeMode::kReplay));
  DREC_TRY(confine(task, runtime));
  const Registers registers = about_to_run(DREC_TRY(task.registers()));
  HostProcess host{std::move(child),
                   std::move(task),
                   std::move(memory),
                   std::move(runtime),
                   {registers, ends.channel}};
  DREC_TRY(host.clear());
  return host;
}

Result<> HostProcess::clear() {
  constexpr GuestAddress kUserSpaceEnd{0x7fff'ffff'f000};
  const Range above = Range::between(kRuntimeArea.end(), kUserSpaceEnd);
  heritage_.family = std::make_shared<bool>();
  HostCalls calls;
  calls.close_file();  // It is drec's stdout, if a container has refused close_range.
  DREC_TRY(calls.unmap(Range::between(GuestAddress{}, kRuntimeArea.start)));
  HostCalls all_at_once = calls;
  DREC_TRY(all_at_once.unmap(above));
  if (issue(all_at_once)) return {};

  // The kernel has sealed its vDSO. That stays, at a random address, and all else goes.
  for (const MapsEntry& entry : DREC_TRY(read_maps(tid()))) {
    if (!above.contains(entry.range.start)) continue;
    calls.add({"empty the replay's memory",
               {SYS_munmap, {entry.range.start.value(), entry.range.size}},
               EPERM});
  }
  return issue(calls);
}

Result<HostProcess> HostProcess::fork() {
  const Registers registers = DREC_TRY(task_.registers());
  const std::int64_t forked = DREC_TRY(Injector{task_}.attempt(SYS_clone, kTracedFork));
  Child child = DREC_TRY(own_fork(forked));
  StoppedTask task = DREC_TRY(Waiter::wait_for_stop(RunningTask{child.pid()})).task;
  task.set_registers(about_to_run(registers));
  RemoteMemory memory = DREC_TRY(RemoteMemory::open(child.pid()));
  return HostProcess{std::move(child), std::move(task), std::move(memory), runtime_, heritage_};
}

Result<HostProcess::Untraced> HostProcess::fork_for_other_thread() {
  const RoutineEnd end = DREC_TRY(run_routine(runtime_landmarks().fork_and_sleep, getpid(), 0));
  return Untraced{DREC_TRY(own_fork(end.result)), heritage_};
}

Result<HostProcess> HostProcess::adopt(Untraced copy) {
  const RunningTask running{copy.child_.pid()};
  constexpr long kOptions = PTRACE_O_EXITKILL | PTRACE_O_TRACESYSGOOD;
  if (ptrace(PTRACE_SEIZE, raw(running.tid()), nullptr, kOptions) != 0) {
    return system_failure("trace a copy of the replay's process");
  }
  running.interrupt();
  StoppedTask task = DREC_TRY(Waiter::wait_for_stop(running)).task;
  task.set_registers(copy.heritage_.clean_registers);
  copy.heritage_.borrows_channel = true;
  RemoteMemory memory = DREC_TRY(RemoteMemory::open(running.tid()));
  GuestRuntime runtime = DREC_TRY(GuestRuntime::load_anew(task, RuntimeMode::kReplay));
  return HostProcess{std::move(copy.child_), std::move(task), std::move(memory), std::move(runtime),
                     std::move(copy.heritage_)};
}

Result<Stop> HostProcess::run_to_next_stop(Until until) {
  OwnTraps::note_stop(cpuid_faults());
  const RunningTask running = DREC_TRY(std::move(task_).resume(until));
  TaskStopped stopped = DREC_TRY(Waiter::wait_for_stop(running));
  task_ = std::move(stopped.task);
  return stopped.stop;
}

// Calls are not emulated meanwhile, so the task must never leave the routine.
Result<HostProcess::RoutineEnd> HostProcess::run_routine(GuestAddress routine,
                                                         std::uint64_t argument,
                                                         std::uint64_t count) {
  const Registers saved = DREC_TRY(task_.registers());
  Registers registers = heritage_.clean_registers;
  registers.set_ip(routine);
  registers.rbx = argument;
  registers.rbp = count;
  task_.set_registers(registers);
  for (;;) {
    const Stop stop = DREC_TRY(run_to_next_stop(Until::kSignal));
    const auto* signal = std::get_if<SignalArrived>(&stop);
    if (signal == nullptr || !is_fault(signal->info)) continue;
    registers = DREC_TRY(task_.registers());
    task_.set_registers(saved);
    if (registers.ip() == runtime_landmarks().routine_end) {
      return RoutineEnd{static_cast<std::int64_t>(registers.rax), registers.rbp};
    }
    return failure("a call that drec made in the guest raised {}",
                   signal_name(signal->info.si_signo));
  }
}

Result<> HostProcess::run_list(std::span<const HostCalls::Entry> calls) {
  std::size_t offset = 0;
  for (const HostCalls::Entry& entry : calls) {
    const ListedCall listed{entry.call.number, entry.call.args, -entry.harmless_error};
    runtime_.place_in_scratch(bytes_of(listed), offset);
    offset += sizeof listed;
  }
  runtime_.place_in_scratch(bytes_of(FileChannel::envelope_at(host_envelope_address())),
                            host_envelope_address() - GuestRuntime::scratch_address());
  const RoutineEnd end = DREC_TRY(run_routine(
      runtime_landmarks().issue_calls, GuestRuntime::scratch_address().value(), calls.size()));
  if (end.count_left == 0) return {};
  const std::size_t left = std::min<std::uint64_t>(end.count_left, calls.size());
  return system_failure(calls.last(left).front().doing, static_cast<int>(-end.result));
}

Result<> HostProcess::run_list_with_files(std::span<const HostCalls::Entry> calls) {
  const auto reservation = heritage_.channel->reserve();
  Result<> result;
  for (const HostCalls::Entry& entry : calls) {
    if (result && entry.file) result = heritage_.channel->send(*entry.file);
  }
  if (result) result = run_list(calls);
  if (result) return {};

  // Or the next host to use the channel would map them in place of its own.
  HostCalls leftovers;
  leftovers.close_file();
  for (auto files = std::ranges::count_if(calls, receives_file); files > 0; --files) {
    leftovers.receive_file(nullptr);
    leftovers.close_file();
  }
  DREC_TRY(run_list(leftovers.entries()));
  return result;
}

// With a borrowed one, the streams of a parallel build would wait for each other.
Result<> HostProcess::get_own_channel() {
  FileChannel::Ends ends = DREC_TRY(FileChannel::create());
  HostCalls calls;
  calls.receive_file(std::make_shared<Descriptor>(std::move(ends.for_host)));
  calls.add({"pass a socket to the replay", {SYS_dup2, {kHostFile, kHostChannel}}});
  calls.close_file();
  DREC_TRY(run_list_with_files(calls.entries()));
  heritage_.channel = std::move(ends.channel);
  heritage_.borrows_channel = false;
  return {};
}

Result<> HostProcess::issue(const HostCalls& calls) {
  for (std::span rest{calls.entries()}; !rest.empty();) {
    const auto list = rest.first(std::min(rest.size(), kMostListedCalls));
    const bool has_files = std::ranges::any_of(list, receives_file);
    if (has_files && heritage_.borrows_channel) DREC_TRY(get_own_channel());
    DREC_TRY(has_files ? run_list_with_files(list) : run_list(list));
    rest = rest.subspan(list.size());
  }
  return {};
}

Result<> HostProcess::map(const item::MapMemory& change) {
  HostCalls calls;
  DREC_TRY(calls.map(change));
  return issue(calls);
}

Result<> HostProcess::unmap(Range range) {
  HostCalls calls;
  DREC_TRY(calls.unmap(range));
  return issue(calls);
}

Result<> HostProcess::protect(const item::ProtectMemory& change) {
  HostCalls calls;
  DREC_TRY(calls.protect(change));
  return issue(calls);
}

Result<> HostProcess::set_cpuid_faulting(bool wanted) {
  heritage_.cpuid_should_fault = wanted;
  if (wanted == heritage_.cpuid_faults) return {};
  Injector injector{task_};
  if (!wanted) DREC_TRY(injector.require("allow cpuid", SYS_arch_prctl, ARCH_SET_CPUID, 1));
  heritage_.cpuid_faults = wanted && DREC_TRY(enable_cpuid_faulting(injector));
  return {};
}

Result<> HostProcess::write(GuestAddress address, ByteView bytes) {
  DREC_TRY(check_outside_runtime({address, bytes.size()}));
  if (memory_.write(address, bytes)) return {};
  DREC_TRY(grow_stack_to(address));
  // Where the table cannot tell how much a call wrote it names more, which may be read-only.
  const Bytes present = memory_.read_some({address, bytes.size()});
  if (present.size() == bytes.size()) {
    const auto last_change = std::mismatch(bytes.rbegin(), bytes.rend(), present.rbegin()).first;
    bytes = bytes.first(bytes.rend() - last_change);
  }
  return memory_.write(address, bytes);
}

void HostProcess::set_stack_limit(std::uint64_t size) const {
  rlimit limit{};
  if (prlimit(raw(tid()), RLIMIT_STACK, nullptr, &limit) != 0) return;
  // Under a lower hard limit the replay still works, unless the guest needs the difference.
  limit.rlim_cur = std::min<std::uint64_t>(size, limit.rlim_max);
  prlimit(raw(tid()), RLIMIT_STACK, &limit, nullptr);
}

Result<> HostProcess::grow_stack_to(GuestAddress address) {
  // This call reads its set, and only then finds that there is no such `how`.
  constexpr int kNoSuchHow = -1;
  DREC_TRY(Injector{task_}.attempt(SYS_rt_sigprocmask, kNoSuchHow, address, 0, sizeof(SignalSet)));
  return {};
}

}  // namespace drec
