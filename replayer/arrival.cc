#include "replayer/arrival.h"

#include <algorithm>

#include "base/error.h"
#include "base/overloaded.h"
#include "logformat/describe_event.h"
#include "syscalls/describe.h"

namespace drec {
namespace {

AtCall leave_runtime(const GuestRuntime& runtime, const CallInRuntime& call) {
  if (!call.result) return {call.site};
  return {call.site, runtime.shared().task.frame.record.hash};
}

std::string describe_live_call(const Call& call, const RemoteMemory& memory) {
  // Which arguments are text is the table's business: offer what each of them points to.
  constexpr std::uint64_t kShown = 256;
  std::vector<std::string> texts;
  std::vector<KnownBytes> known;
  texts.reserve(call.args.size());
  for (const std::uint64_t argument : call.args) {
    const Bytes bytes = memory.read_some({GuestAddress{argument}, kShown});
    if (bytes.empty()) continue;
    known.push_back({GuestAddress{argument},
                     texts.emplace_back(bytes.begin(), std::find(bytes.begin(), bytes.end(), 0))});
  }
  return describe_call(call, known);
}

}  // namespace

Result<std::optional<Arrival>> interpret_stop(HostProcess& host, const Stop& stop) {
  using Found = std::optional<Arrival>;
  const Registers registers = DREC_TRY(host.task().registers());
  const auto* entry = std::get_if<SyscallEntry>(&stop);
  const auto* signal = std::get_if<SignalArrived>(&stop);
  if (signal != nullptr) {
    if (const auto redirected = redirect_vsyscall(signal->info, registers)) {
      host.task().set_registers(*redirected);
      return Found{};
    }
  }
  if (entry == nullptr && (signal == nullptr || !is_fault(signal->info))) return Found{};

  if (const std::optional<CallInRuntime> call = host.runtime().find_call(registers)) {
    host.task().set_registers(call->site.registers);
    return Found{leave_runtime(host.runtime(), *call)};
  }
  if (entry != nullptr) return Found{AtCall{call_site_at_stop(registers, entry->legacy)}};
  if (is_protection_fault(signal->info)) {
    if (const auto instruction = trapped_instruction(host.memory(), registers)) {
      return Found{AtInstruction{*instruction}};
    }
  }
  return Found{AtFault{signal->info}};
}

Result<Arrival> run_to_next_event(ReplayedSpace& space) {
  for (;;) {
    const Stop stop = DREC_TRY(space.host.run_to_next_stop());
    space.seat.note_stop();
    if (const std::optional<Arrival> arrival = DREC_TRY(interpret_stop(space.host, stop)))
      return *arrival;
    if (space.budget.is_spent() &&
        !space.host.runtime().find_call(DREC_TRY(space.host.task().registers()))) {
      return Arrival{Overdue{}};
    }
  }
}

std::string describe(const Arrival& arrival, const RemoteMemory& memory) {
  return std::visit(
      Overloaded{
          [&](const AtCall& at) { return describe_live_call(requested_call(at.site), memory); },
          [](const AtInstruction& at) {
            return fmt::format("{} at {:#x}", instruction_name(at.trapped.event.kind),
                               at.trapped.event.address.value());
          },
          [](const Overdue&) {
            return std::string{"no event, in over ten times the recorded time"};
          },
          [](const AtFault& at) {
            return describe(item::Signal{.number = at.info.si_signo,
                                         .code = at.info.si_code,
                                         .address = fault_address(at.info)});
          },
      },
      arrival);
}

}  // namespace drec
