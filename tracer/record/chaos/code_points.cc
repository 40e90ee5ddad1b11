#include "tracer/record/chaos/code_points.h"

#include <algorithm>

#include "base/error.h"
#include "tracer/control/code/x86_64/live_code.h"
#include "tracer/record/chaos/planting.h"
#include "tracer/record/chaos/points.h"

namespace drec {
namespace {

using Kind = RaceSite::Kind;

std::string name_of(Kind kind) {
  switch (kind) {
    case Kind::kCall:
      return "a call";
    case Kind::kLoad:
      return "a load";
    case Kind::kStore:
      return "a store";
    case Kind::kUpdate:
      return "an update of memory";
    case Kind::kAtomic:
      return "an atomic instruction";
  }
  return {};
}

bool is_awaited(const Chaos& chaos, const PauseSite& site) {
  const auto is_there = [&](const Pause& pause) {
    return pause.at.site.file == site.file && pause.at.site.offset == site.offset;
  };
  const auto is_taken_there = [&](const TakenPause& taken) { return is_there(taken.pause); };
  return chaos.run.script && std::ranges::count_if(chaos.run.script->pauses, is_there) >
                                 std::ranges::count_if(chaos.run.taken, is_taken_there);
}

bool has_served(const Chaos& chaos, const WatchedSite& watched) {
  if (chaos.is_calm || chaos.pauses.are_spent()) return true;
  // One breakpoint in a lock's function stands for many callers.
  const unsigned most = chaos.temper.breakpoint_hits * (watched.function.empty() ? 1 : 4);
  if (is_awaited(chaos, watched.site)) return watched.hits >= most;
  if (chaos.run.script && chaos.run.taken.size() == chaos.run.script->pauses.size()) return true;
  return watched.hits >= most || chaos.has_spent_hits();
}

void pass_function(StoppedGuest& guest, const Registers& registers, const WatchedSite& watched) {
  const auto caller =
      guest.space.memory.read<GuestAddress>(registers.sp()).value_or(registers.ip());
  PauseSite site = watched.site;
  site.context = mix({context_of(*guest.task.chaos, registers), caller.value() % kPageSize});
  const Action action{std::string{watched.function}, caller - 1};
  pass_point(guest, {.point = {.site = site}, .family = Family::kLocks}, action);
  guest.task.chaos->last_action = action;
}

void pass_instruction(StoppedGuest& guest, const Registers& registers, const WatchedSite& watched) {
  ChaosTask& task = *guest.task.chaos;
  const Kind kind = watched.instruction.kind;
  PauseSite site = watched.site;
  site.context = context_of(task, registers);
  const Action action{name_of(kind), registers.ip()};
  const bool pauses =
      pass_point(guest,
                 {.point = {.site = site},
                  .family = kind == Kind::kAtomic ? Family::kLocks : Family::kCode,
                  // Most races end in a store.
                  .weight = kind == Kind::kStore || kind == Kind::kUpdate ? 2.0 : 1.0,
                  .can_tear = kind == Kind::kUpdate && guest.recorder.tasks.size() > 1},
                 action);
  if (kind != Kind::kCall) task.last_action = action;
  if (!pauses || !task.coming->pause.tears) return;
  const RemoteMemory& memory = guest.space.memory;
  if (const auto address = store_address(read_instruction(memory, registers.ip()), registers)) {
    task.before_store = {*address, memory.read_some({*address, watched.instruction.access_size})};
  }
}

}  // namespace

Result<> pass_code_point(StoppedGuest& guest, const Registers& registers, std::uint64_t label) {
  Chaos& chaos = *guest.recorder.chaos;
  Breakpoints& breakpoints = guest.space.breakpoints;
  ++chaos.breakpoint_hits;
  ++chaos.sites.at(label).hits;
  const WatchedSite watched = chaos.sites.at(label);
  const bool is_last_hit = has_served(chaos, watched);
  if (is_last_hit || watched.is_probe) DREC_TRY(breakpoints.remove({registers.ip(), 1}));

  if (watched.is_probe) {
    chaos.experience.note_live_function(watched.file_version, watched.site.offset);
    if (!is_last_hit) DREC_TRY(plant_in_function(guest, registers.ip()));
    const Breakpoint* in_its_place = breakpoints.at(registers.ip());
    return in_its_place != nullptr ? pass_code_point(guest, registers, in_its_place->label)
                                   : Result<>{};
  }
  if (watched.site.kind == PauseSite::Kind::kFunction) {
    pass_function(guest, registers, watched);
  } else {
    pass_instruction(guest, registers, watched);
  }
  return {};
}

}  // namespace drec
