#include "replayer/replay_traps.h"

#include "base/error.h"
#include "logformat/describe_event.h"
#include "replayer/arrival.h"
#include "tracer/control/x86_64/debug_registers.h"
#include "tracer/control/x86_64/event_hashes.h"
#include "tracer/control/x86_64/traps.h"
#include "tracer/control/x86_64/xsave.h"

namespace drec {
namespace {

template <typename Event>
Comparison extend_chain(SpaceState& state, const EventHash& hash, const Event& recorded,
                        std::uint64_t event) {
  state.chain = hash.extend(state.chain);
  if (state.chain == recorded.chain) return {};
  const auto with = [&](std::uint64_t chain) {
    return fmt::format("{}, with a state that hashes to {:016x}", describe(recorded), chain);
  };
  return Mismatch{event, "data", with(recorded.chain), with(state.chain)};
}

template <typename Event>
Comparison other_event(const ReplayedSpace& space, const Event& recorded, const Arrival& arrival,
                       std::uint64_t event) {
  return Mismatch{event, "event", describe(recorded), describe(arrival, space.host.memory())};
}

// The recording could trap cpuid in generated code. Where the replay cannot, a breakpoint does.
Result<Arrival> run_to_instruction(ReplayedSpace& space, const item::Instruction& recorded) {
  HostProcess& host = space.host;
  if (recorded.kind != item::Instruction::Kind::kCpuid || host.cpuid_faults() ||
      is_cpuid_trap(host.memory(), recorded.address) ||
      !set_hardware_breakpoint(host.task(), recorded.address)) {
    return run_to_next_event(space);
  }
  for (;;) {
    Arrival arrival = DREC_TRY(run_to_next_event(space));
    const auto* at = std::get_if<AtFault>(&arrival);
    if (at != nullptr && at->info.si_signo == SIGTRAP && at->info.si_code == TRAP_HWBKPT) {
      const auto trapped = trapped_instruction(host.memory(), DREC_TRY(host.task().registers()));
      if (!trapped) continue;  // Other code lies there as yet.
      arrival = AtInstruction{*trapped};
    }
    clear_debug_registers(host.task());
    return arrival;
  }
}

}  // namespace

Result<Comparison> replay_instruction(ReplayedSpace& space, const item::Instruction& recorded,
                                      std::uint64_t event) {
  const Arrival arrival = DREC_TRY(run_to_instruction(space, recorded));
  const auto* at = std::get_if<AtInstruction>(&arrival);
  if (at == nullptr || at->trapped.event.kind != recorded.kind ||
      at->trapped.event.address != recorded.address) {
    return other_event(space, recorded, arrival, event);
  }
  const Registers registers = DREC_TRY(space.host.task().registers());
  Comparison mismatch =
      extend_chain(space.state, hash_instruction(recorded, registers), recorded, event);
  if (!mismatch)
    space.host.task().set_registers(after_instruction(registers, {recorded, at->trapped.size}));
  return mismatch;
}

Result<Comparison> replay_signal(ReplayedSpace& space, const item::Signal& recorded,
                                 std::uint64_t event) {
  if (recorded.origin == item::Signal::Origin::kFault) {
    const Arrival arrival = DREC_TRY(run_to_next_event(space));
    const auto* at = std::get_if<AtFault>(&arrival);
    if (at == nullptr || at->info.si_signo != recorded.number ||
        fault_address(at->info) != recorded.address) {
      return other_event(space, recorded, arrival, event);
    }
  }
  StoppedTask& task = space.host.task();
  const Registers registers = DREC_TRY(task.registers());
  const ExtendedRegisters extended = DREC_TRY(read_extended_registers(task));
  return extend_chain(space.state, hash_signal(recorded.number, registers, extended), recorded,
                      event);
}

}  // namespace drec
