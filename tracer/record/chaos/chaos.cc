#include "tracer/record/chaos/chaos.h"

#include "base/error.h"
#include "tracer/record/chaos/call_points.h"
#include "tracer/record/chaos/idleness.h"
#include "tracer/record/chaos/layout.h"
#include "tracer/record/chaos/pause_start.h"
#include "tracer/record/chaos/planting.h"
#include "tracer/record/chaos/points.h"
#include "tracer/record/domains/preemption.h"
#include "tracer/record/domains/turns.h"

namespace drec {
namespace {

Temper temper_of(const ChaosRun& run, const RecordOptions& options, Duration duration) {
  constexpr unsigned kHitsUnderScript = 1024;
  Temper temper = run.script ? Temper{.script = *run.script, .breakpoint_hits = kHitsUnderScript}
                             : temper_for(run.seed, duration);
  temper.script.pauses.clear();
  if (options.steady) {  // That fixes both.
    temper.script.layout_seed.reset();
    temper.script.midnight.reset();
  }
  return temper;
}

// What short slices cost is the time from one to the next.
void count_short_slice(Chaos& chaos) {
  const SteadyClock::time_point now = SteadyClock::now();
  constexpr std::chrono::milliseconds kLongest{20};
  if (const auto last = std::exchange(chaos.last_short_slice, now)) {
    chaos.overhead += std::min<Duration>(now - *last, kLongest);
  }
}

void pass_points_at_rest(StoppedGuest& guest, const Registers& registers) {
  Chaos& chaos = *guest.recorder.chaos;
  ChaosTask& task = *guest.task.chaos;
  if (std::exchange(task.is_newborn, false)) {
    if (guest.task.thread_number > 1) task.stack_start = registers.sp();
    pass_point(guest, {.point = {.site = {PauseSite::Kind::kBirth}}}, {});
  }
  if (must_yield(*guest.space.domain)) {
    chaos.scheduler->note_slice_ended(guest.task);
    if (chaos.scheduler->is_restless()) count_short_slice(chaos);
    if (!chaos.temper.script.watches(Family::kSwitches) || !has_points_left(chaos)) return;
    pass_point(guest, {.point = {.site = {PauseSite::Kind::kSwitch}}, .family = Family::kSwitches},
               {});
  }
}

}  // namespace

Chaos::Chaos(const RecordOptions& options, ChaosRun* directed)
    : own_run{.seed = options.seed.value_or(0)},
      run(directed != nullptr ? *directed : own_run),
      experience(run.experience != nullptr ? *run.experience : own_experience),
      temper(temper_of(run, options, experience.duration())),
      picker(run.seed, temper, experience),
      calendar(temper.script.midnight) {
  run.followed = temper.script;
}

bool has_own_layout(const RecordOptions& options, const RecordControls& controls) {
  if (!options.chaos && controls.chaos == nullptr) return false;
  const ChaosRun seeded{.seed = options.seed.value_or(0)};
  return temper_of(controls.chaos != nullptr ? *controls.chaos : seeded, options, {})
      .script.layout_seed.has_value();
}

void begin_chaos(Recorder& recorder, const RecordOptions& options) {
  if (!options.chaos && recorder.controls.chaos == nullptr) return;
  recorder.chaos = std::make_shared<Chaos>(options, recorder.controls.chaos);
  Chaos& chaos = *recorder.chaos;
  auto scheduler = std::make_unique<PriorityScheduler>(chaos.temper.script.order,
                                                       chaos.temper.script.order_seed);
  chaos.scheduler = scheduler.get();
  recorder.scheduler = std::move(scheduler);
  chaos.calls_of_others = recorder.supervised_calls;
  supervise_calls(recorder);
}

void end_chaos(Recorder& recorder) {
  const Chaos& chaos = *recorder.chaos;
  if (chaos.run.script) return;
  chaos.picker.share_experience(chaos.run.taken);
  if (chaos.temper.script.watches(Family::kCode))
    chaos.experience.note_hits(chaos.has_spent_hits());
}

void begin_program_in_chaos(RecordedTask& task) {
  const unsigned programs = task.chaos ? task.chaos->programs + 1 : 0;
  task.chaos = std::make_shared<ChaosTask>(ChaosTask{.programs = programs});
  task.steps_to_pause = false;
}

Result<> perturb_program(StoppedGuest& guest) {
  ChaosTask& task = *guest.task.chaos;
  task.stack_start = DREC_TRY(guest.stopped.registers()).sp();
  const std::optional<std::uint64_t> seed = guest.recorder.chaos->temper.script.layout_seed;
  return seed ? vary_layout(guest, mix({*seed, raw(guest.task.path), task.programs})) : Result<>{};
}

std::shared_ptr<ChaosTask> chaos_child(const RecordedTask& parent) {
  return std::make_shared<ChaosTask>(ChaosTask{.stack_start = parent.chaos->stack_start,
                                               .gap = parent.chaos->gap,
                                               .is_newborn = true,
                                               .has_breakpoints = parent.chaos->has_breakpoints});
}

void forget_in_chaos(Recorder& recorder, const RecordedTask& task) {
  recorder.chaos->pauses.forget(task);
  if (task.process->threads.empty()) recorder.chaos->timers.forget(task.process->pid);
}

Result<bool> steer(StoppedGuest& guest, int signal) {
  RecordedTask& task = guest.task;
  const bool at_rest = signal == 0 && DREC_TRY(is_at_rest(guest));
  if (!guest.space.domain->ready.empty()) guest.recorder.chaos->run.had_rivals = true;
  if (at_rest) {
    DREC_TRY(plant_if_contested(guest));
    pass_points_at_rest(guest, DREC_TRY(guest.stopped.registers()));
  }
  if (task.chaos->coming) DREC_TRY(lead_to_pause(guest, signal));
  return task.is_paused ||
         (at_rest && !task.steps_to_pause && guest.recorder.chaos->scheduler->is_outranked(task));
}

ChaosNews keep_chaos(Recorder& recorder, SteadyClock::time_point now, bool is_ending) {
  Chaos& chaos = *recorder.chaos;
  chaos.is_calm |= is_ending;
  if (is_ending) chaos.pauses.end_all(recorder);
  const SteadyClock::time_point next_look = chaos.pauses.keep(recorder, now);
  const Duration held = std::max(chaos.pauses.time_spent(now) + chaos.overhead, chaos.run.held);
  return {next_look, held - std::exchange(chaos.run.held, held)};
}

// What stops cost on a busy machine is not known, nor how long a thread has spun for one that drec
// kept waiting. A real hang outlasts this.
Duration begin_overtime(Recorder& recorder) {
  Chaos& chaos = *recorder.chaos;
  if (chaos.is_calm || chaos.run.overtime == Duration{} || are_all_idle(recorder, {})) return {};
  chaos.is_calm = true;
  chaos.scheduler->give_up();
  return chaos.run.overtime;
}

}  // namespace drec
