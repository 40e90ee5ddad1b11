#include "tracer/record/chaos/pause_start.h"

#include "base/error.h"
#include "base/x86_64/register_numbers.h"
#include "tracer/control/code/x86_64/live_code.h"
#include "tracer/record/chaos/chaos_state.h"
#include "tracer/record/chaos/code_files.h"
#include "tracer/record/perturb/breakpoint_stops.h"

namespace drec {
namespace {

bool can_step(const StoppedGuest& guest, const Registers& registers) {
  const LiveInstruction next = read_instruction(guest.space.memory, registers.ip());
  return next.kind != LiveInstruction::Kind::kEvent &&
         next.kind != LiveInstruction::Kind::kRepeated && !next.upsets_steps &&
         (registers.rflags & kTrapFlag) == 0 && !kRuntimeArea.contains(registers.ip());
}

// What a lazy binding has left on the stack must not protect a place for good. Of a program's code,
// only the resolvers of indirect functions run during one.
bool can_pause_here(const StoppedGuest& guest, const Registers& registers,
                    const TakenPause& pause) {
  const bool is_at_function =
      pause.pause.at.site.kind == PauseSite::Kind::kFunction && guest.task.chaos->steps_taken == 0;
  if (author_at(guest, is_at_function ? pause.action.address : registers.ip()) >=
      Author::kInstalled) {
    return !guest.space.patcher.is_detour(registers.ip());
  }
  return can_rest_here(guest, registers);
}

// On a real core the store is a step of its own, and another core can come before it.
Result<> take_store_back(StoppedGuest& guest, const TornStore& before) {
  Bytes stored = guest.space.memory.read_some({before.address, before.value.size()});
  if (stored.size() != before.value.size()) return {};
  guest.task.chaos->torn_store = {before.address, std::move(stored)};
  return guest.space.edit(before.address, before.value);
}

Result<> start_pause(StoppedGuest& guest, const Registers& registers, TakenPause pause) {
  Chaos& chaos = *guest.recorder.chaos;
  ChaosTask& task = *guest.task.chaos;
  const SteadyClock::time_point start = SteadyClock::now();
  if (has_run_since_resumed(registers)) DREC_TRY(rest_here(guest));
  const bool tears = task.before_store && task.steps_taken == 1;
  if (tears) DREC_TRY(take_store_back(guest, *task.before_store));
  pause.pause.tears = tears;
  pause.pause.steps = task.steps_taken;
  if (chaos.run.on_pause) {
    // Behind a torn instruction, the line may be another.
    Registers shown = registers;
    if (tears) shown.set_ip(pause.action.address);
    chaos.run.on_pause(TaskSight{guest, shown});
  }
  chaos.overhead += SteadyClock::now() - start;
  chaos.run.followed.pauses.push_back(pause.pause);
  chaos.scheduler->demote(guest.task);
  chaos.pauses.begin(guest.task, std::move(pause));
  return {};
}

}  // namespace

Result<> lead_to_pause(StoppedGuest& guest, int signal) {
  ChaosTask& task = *guest.task.chaos;
  TakenPause pause = *std::exchange(task.coming, std::nullopt);
  guest.task.steps_to_pause = false;
  if (signal != 0 || !std::holds_alternative<InGuest>(guest.task.activity) || guest.task.held ||
      guest.task.is_stepping() || guest.recorder.chaos->is_calm) {
    return {};
  }
  const Registers registers = DREC_TRY(guest.stopped.registers());
  // Other stops come between the steps.
  const std::optional<GuestAddress> from = std::exchange(task.step_from, registers.ip());
  if (from && from != registers.ip()) ++task.steps_taken;
  const bool is_stuck = from == registers.ip() && guest.task.passing_breakpoint != from;
  if (task.steps_taken < pause.pause.steps && !is_stuck && can_step(guest, registers)) {
    task.coming = std::move(pause);
    guest.task.steps_to_pause = true;
    return {};
  }
  if (has_run_since_resumed(registers) && !can_pause_here(guest, registers, pause)) return {};
  return start_pause(guest, registers, std::move(pause));
}

void complete_torn_store(StoppedGuest& guest) {
  const std::optional<TornStore> store = std::exchange(guest.task.chaos->torn_store, std::nullopt);
  // Another thread may have unmapped it.
  if (store && guest.space.memory.write_as_guest(store->address, store->value)) {
    guest.space.log_memory({store->address, store->value.size()});
  }
}

}  // namespace drec
