#include "replayer/timeline/x86_64/excursion.h"

#include <cpuid.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/error.h"
#include "base/x86_64/cpu_features.h"
#include "base/x86_64/own_traps.h"
#include "base/x86_64/register_numbers.h"
#include "replayer/timeline/guest_view.h"
#include "tracer/control/x86_64/xsave.h"

namespace drec {
namespace {

constexpr std::uint64_t kTicksBetweenLooks = 1 << 20;
constexpr std::uint64_t kMostBuffers = 1024;

// The signal with which such a call halts the thread. It would wait for ever, or end the process.
std::optional<int> signal_in_place_of(const Call& call) {
  const auto operation = static_cast<int>(call.args[1]) & FUTEX_CMD_MASK;
  switch (call.number) {
    case SYS_futex:
      if (operation == FUTEX_WAKE || operation == FUTEX_WAKE_BITSET) return std::nullopt;
      return SIGSYS;
    case SYS_exit:
    case SYS_exit_group:
      return SIGSYS;
    case SYS_tgkill:
      return call.args[2] >= 1 && call.args[2] <= 64 ? std::optional{static_cast<int>(call.args[2])}
                                                     : std::nullopt;
    default:
      return std::nullopt;
  }
}

}  // namespace

Excursion::Excursion(Travel& travel, Playhead::Frozen origin, RecordedTid thread, Output output)
    : travel_(travel),
      origin_(std::move(origin)),
      runner_(travel.playhead().lend_runner()),
      host_(runner_.space().host),
      thread_(thread),
      output_(std::move(output)) {}

Result<Excursion> Excursion::begin(Travel& travel, RecordedTid thread, Output output) {
  Playhead& playhead = travel.playhead();
  const Registers registers = DREC_TRY(GuestView{playhead}.registers(thread));
  Excursion excursion{travel, DREC_TRY(playhead.freeze()), thread, std::move(output)};
  GuestTasks& tasks = playhead.space().state.tasks;
  DREC_TRY(tasks.switch_to({tasks.all().at(thread).pid, thread}, excursion.host_.task()));
  tasks.entered_call().reset();
  DREC_TRY(excursion.set_registers(registers));
  return excursion;
}

Result<Halt> Excursion::resume(const Stops& stops, bool steps) {
  const Playhead& playhead = travel_.playhead();
  runner_.cache().set_breakpoints(stops.leash().breakpoints);
  runner_.watch(stops.watchpoints);
  while (!travel_.is_interrupted()) {
    const GuestAddress ip = DREC_TRY(host_.task().registers()).ip();
    const std::uint64_t limit = playhead.now().ticks + kTicksBetweenLooks;
    const RunEnd end = DREC_TRY(steps || runner_.cache().has_breakpoint(ip) ? runner_.step(limit)
                                                                            : runner_.run(limit));
    if (end.hit) return Halt{halt::Watch{*end.hit}};
    if (end.kind == RunEnd::Kind::kAtEvent) {
      if (std::optional<Halt> halt = DREC_TRY(take_event(end))) return *std::move(halt);
    }
    if (steps) return Halt{halt::Stepped{}};
    if (DREC_TRY(stops.halts_at_breakpoint(playhead))) return Halt{halt::Breakpoint{}};
  }
  return Halt{halt::Interrupted{}};
}

Result<std::optional<Halt>> Excursion::take_event(const RunEnd& end) {
  const Arrival arrival = end.arrival ? *end.arrival : DREC_TRY(run_to_next_event(runner_.space()));
  if (const auto* call = std::get_if<AtCall>(&arrival)) return take_call(call->site);
  if (const auto* at = std::get_if<AtInstruction>(&arrival)) {
    TrappedInstruction trapped = at->trapped;
    item::Instruction& results = trapped.event;
    if (results.kind == item::Instruction::Kind::kCpuid) {
      OwnTraps::lift();
      __get_cpuid_count(results.leaf, results.subleaf, &results.eax, &results.ebx, &results.ecx,
                        &results.edx);
    } else if (results.kind == item::Instruction::Kind::kXgetbv) {
      results.eax = static_cast<std::uint32_t>(enabled_cpu_state());
    }
    host_.task().set_registers(after_instruction(DREC_TRY(host_.task().registers()), trapped));
    return {std::nullopt};
  }
  const auto* fault = std::get_if<AtFault>(&arrival);
  if (fault == nullptr) return std::optional<Halt>{halt::Interrupted{}};
  return std::optional<Halt>{
      halt::Signal{fault->info.si_signo, fault->info.si_code, fault_address(fault->info)}};
}

Result<std::optional<Halt>> Excursion::take_call(const CallSite& site) {
  const Call call = requested_call(site);
  if (const std::optional<int> signal = signal_in_place_of(call)) {
    host_.task().set_registers(about_to_run(before_call(site)));
    return std::optional<Halt>{halt::Signal{*signal, SI_KERNEL, {}}};
  }
  const std::int64_t result = DREC_TRY(answer(call));
  host_.task().set_registers(after_call(site, result));
  return {std::nullopt};
}

Result<std::int64_t> Excursion::answer(const Call& call) {
  switch (call.number) {
    case SYS_write:
      return write(call.args[0], {GuestAddress{call.args[1]}, call.args[2]});
    case SYS_writev: {
      std::int64_t total = 0;
      for (std::uint64_t index = 0; index < std::min(call.args[2], kMostBuffers); ++index) {
        const auto buffer =
            host_.memory().read<Range>(GuestAddress{call.args[1]} + index * sizeof(Range));
        const std::int64_t count = buffer ? write(call.args[0], *buffer) : -EFAULT;
        if (count < 0) return total > 0 ? total : count;
        total += count;
        if (static_cast<std::uint64_t>(count) < buffer->size) break;
      }
      return total;
    }
    case SYS_mmap:
    case SYS_munmap:
    case SYS_mprotect:
      return change_map(call);
    case SYS_getpid:
      return raw(runner_.space().state.tasks.pid());
    case SYS_gettid:
      return raw(thread_);
    case SYS_brk:  // A break that has not grown makes malloc use mmap.
    case SYS_futex:
    case SYS_madvise:
    case SYS_rt_sigprocmask:
    case SYS_sched_yield:
      return 0;
    default:
      return -ENOSYS;
  }
}

Result<std::int64_t> Excursion::change_map(const Call& call) {
  const Range range{GuestAddress{call.args[0]}, round_up_to_page(call.args[1])};
  const std::uint64_t protection = call.args[2] & (PROT_READ | PROT_WRITE | PROT_EXEC);
  const bool is_map = call.number == SYS_mmap;
  if (is_map && (call.args[3] & MAP_ANONYMOUS) == 0) return -ENODEV;
  const bool is_placed = !is_map || (call.args[3] & MAP_FIXED) != 0;
  if (is_placed && GuestView{travel_.playhead()}.is_drec_memory(range)) return -ENOMEM;
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (is_placed ? MAP_FIXED : 0);
  const std::int64_t result = DREC_TRY(Injector{host_.task()}.attempt(
      call.number, is_placed ? range.start : GuestAddress{}, range.size, protection, flags, -1, 0));
  note_change(
      {is_placed ? range.start : GuestAddress{static_cast<std::uint64_t>(result)}, range.size});
  return result;
}

std::int64_t Excursion::write(std::uint64_t descriptor, Range bytes) const {
  if (descriptor != STDOUT_FILENO && descriptor != STDERR_FILENO) return -EBADF;
  const Bytes read =
      host_.memory().read_some({bytes.start, std::min<std::uint64_t>(bytes.size, item::kMaxBytes)});
  if (read.empty()) return bytes.empty() ? 0 : -EFAULT;
  output_(descriptor == STDOUT_FILENO ? Channel::kStdout : Channel::kStderr, read);
  return std::ssize(read);
}

void Excursion::note_change(Range range) {
  runner_.note_map_change();
  runner_.cache().suspect(range);
}

Result<> Excursion::write_memory(GuestAddress address, ByteView bytes) {
  const Range range{address, bytes.size()};
  if (GuestView{travel_.playhead()}.is_drec_memory(range)) {
    return failure("cannot write {} bytes to the guest at {:#x}", range.size, address.value());
  }
  note_change(range);
  return host_.write(address, bytes);
}

// The kernel would refuse other segments, and only once the thread is resumed.
Result<> Excursion::set_registers(Registers registers) {
  constexpr std::uint64_t kUserSpaceEnd = 0x7fff'ffff'f000;
  if (registers.fs_base >= kUserSpaceEnd || registers.gs_base >= kUserSpaceEnd ||
      kRuntimeArea.contains(registers.ip())) {
    return make_error(ErrorKind::kInvalidArgument, "no thread can have these registers");
  }
  const Registers present = DREC_TRY(host_.task().registers());
  for (const auto segment : {&Registers::cs, &Registers::ss, &Registers::ds, &Registers::es,
                             &Registers::fs, &Registers::gs}) {
    registers.*segment = present.*segment;
  }
  registers.rflags &= ~kTrapFlag;
  host_.task().set_registers(about_to_run(registers));
  return {};
}

Result<> Excursion::set_extended_registers(const ExtendedRegisters& registers) {
  return write_extended_registers(host_.task(), registers);
}

}  // namespace drec
