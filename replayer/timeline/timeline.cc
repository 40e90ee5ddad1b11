#include "replayer/timeline/timeline.h"

#include <algorithm>

#include "base/error.h"
#include "base/x86_64/own_traps.h"
#include "hashcheck/memory_digest.h"
#include "replayer/timeline/guest_view.h"
#include "replayer/timeline/reverse.h"
#include "replayer/timeline/x86_64/excursion.h"
#include "replayer/x86_64/recorded_cpu.h"

namespace drec {
namespace {

using Phase = Moment::Phase;

Error not_on_excursion() {
  return make_error(
      ErrorKind::kInvalidArgument,
      "a recording cannot be changed; only a call of a function may write, in a copy");
}

}  // namespace

struct Timeline::Parts {
  Parts(TimelineOptions chosen, std::unique_ptr<LogReader> reader, Route found)
      : options(std::move(chosen)), log(std::move(reader)), route(std::move(found)) {}

  Result<> start();
  void show_output(Channel channel, ByteView bytes) const;

  // Runs `body`, which gives an Outcome, and makes that the present.
  template <typename Body>
  Result<Halt> move(Body body);
  // The same for a `body` that goes somewhere, and gives false if it was interrupted.
  template <typename Body>
  Result<Halt> jump(Body body);

  Result<Outcome> run_forwards(std::optional<RecordedTid> step);
  Result<std::optional<Halt>> halt_at_present();
  Halt halt_at_end() const;
  Result<Outcome> conclude_step(RecordedTid thread);
  bool has_thread(RecordedTid thread) const;
  bool is_in_call(RecordedTid thread) const;
  Result<> end_excursion();
  Result<Excursion*> excursion_of(RecordedTid thread);

  TimelineOptions options;
  std::unique_ptr<LogReader> log;
  Route route;
  std::unique_ptr<RouteReplay> replay;
  std::optional<Playhead> playhead;
  std::optional<Travel> travel;
  std::optional<Excursion> excursion;
  std::optional<OwnTraps> own_traps;

  Stops stops;
  RecordedTid current{};
  // A halt for one thread may leave another at a breakpoint or a signal, which is still to be told.
  bool is_present_told = true;
  std::optional<Error> failure;  // A move that has failed leaves no present to go on from.
  TimelineProgram program;
};

Result<> Timeline::Parts::start() {
  replay = DREC_TRY(RouteReplay::start(*log, route));
  playhead.emplace(route, *replay, std::bind_front(&Parts::show_output, this));
  travel.emplace(*playhead, *replay, options.memory_budget);
  own_traps.emplace(options.may_handle_sigsegv);
  DREC_TRY(move([&]() -> Result<Outcome> {
    DREC_TRY(playhead->rewind());
    travel->take_checkpoint();
    return Outcome{halt::StartOfHistory{}, playhead->thread()};
  }));
  return {};
}

void Timeline::Parts::show_output(Channel channel, ByteView bytes) const {
  if (!options.on_output) return;
  OwnTraps::lift();
  options.on_output(channel, text_in(bytes));
}

template <typename Body>
Result<Halt> Timeline::Parts::move(Body body) {
  if (failure) return *failure;
  replay->begin_work();
  Result<Outcome> outcome = body();
  replay->end_work();
  OwnTraps::lift();
  if (!outcome) return *(failure = outcome.error());

  const Halt& halt = outcome->halt;
  if (std::holds_alternative<halt::Interrupted>(halt)) travel->interrupt(false);
  if (excursion) return halt;
  current = has_thread(outcome->thread) ? outcome->thread : playhead->thread();
  is_present_told = current == playhead->thread() && !outcome->hides_signal;
  if (std::exchange(program, playhead->program().description).execs != program.execs) {
    stops.breakpoints.clear();
    stops.watchpoints.clear();
  }
  return halt;
}

template <typename Body>
Result<Halt> Timeline::Parts::jump(Body body) {
  return move([&]() -> Result<Outcome> {
    DREC_TRY(end_excursion());
    Halt halt = halt::Stepped{};
    if (!DREC_TRY(body())) {
      halt = halt::Interrupted{};
    } else if (playhead->now().is_last()) {
      halt = halt_at_end();
    } else if (playhead->now() == playhead->start_of_program()) {
      halt = halt::StartOfHistory{};
    }
    return Outcome{std::move(halt), playhead->thread()};
  });
}

Result<Outcome> Timeline::Parts::run_forwards(std::optional<RecordedTid> step) {
  if (is_present_told && playhead->now().is_last()) return Outcome{halt_at_end(), current};
  const std::uint32_t execs = program.execs;
  Leash leash = stops.leash();
  leash.shows_output = true;
  for (bool is_new = !is_present_told, has_stepped = false;;) {
    const RecordedTid thread = playhead->thread();
    if (playhead->program().description.execs != execs) return Outcome{halt::Exec{}, thread};
    if (step && (has_stepped || !has_thread(*step)) && !is_in_call(*step) &&
        !playhead->now().is_last()) {
      return conclude_step(*step);
    }
    // A thread that is to be stepped is on its way out of any breakpoint.
    if (is_new && (thread != step || playhead->now().phase != Phase::kInstruction)) {
      if (std::optional<Halt> halt = DREC_TRY(halt_at_present())) return Outcome{*halt, thread};
    }
    if (travel->is_interrupted()) return Outcome{halt::Interrupted{}, thread};

    if (!step && DREC_TRY(travel->skip_quiet(leash))) {
      is_new = true;
      continue;
    }
    const Moment before = playhead->now();
    leash.is_single = thread == step;
    const bool steps = step && (leash.is_single || is_in_call(*step));
    if (const auto hit = DREC_TRY(travel->move_unless_interrupted(leash)).hit) {
      return Outcome{halt::Watch{hit->watchpoint}, hit->thread,
                     playhead->now().phase != Phase::kInstruction};
    }
    is_new = playhead->now() != before;
    has_stepped |= steps && is_new;
  }
}

Result<std::optional<Halt>> Timeline::Parts::halt_at_present() {
  if (!playhead->now().is_last()) return stops.halt_at(*playhead);
  const item::Signal* fatal = playhead->signal();
  return std::optional{fatal != nullptr ? halt_for(*fatal) : halt_at_end()};
}

Halt Timeline::Parts::halt_at_end() const {
  if (const auto& divergence = playhead->divergence()) return halt::Diverged{*divergence};
  halt::EndOfHistory end = route.end;
  if (const item::Signal* fatal = playhead->signal()) {
    end.signal = std::get<halt::Signal>(halt_for(*fatal));
  }
  if (!replay->has_lost_file()) return end;
  return halt::EndOfHistory{std::nullopt,
                            "a file in the log is missing or does not match its hash"};
}

// A debugger must know of a signal that comes while it steps, or it would lose its way.
Result<Outcome> Timeline::Parts::conclude_step(RecordedTid thread) {
  const bool gets_signal = playhead->now().phase == Phase::kSignal &&
                           (playhead->thread() == thread || !has_thread(thread));
  return Outcome{gets_signal ? halt_for(*playhead->signal()) : Halt{halt::Stepped{}}, thread};
}

bool Timeline::Parts::has_thread(RecordedTid thread) const {
  const auto& tasks = playhead->space().state.tasks.all();
  return tasks.contains(thread) && tasks.at(thread).pid == route.pid;
}

bool Timeline::Parts::is_in_call(RecordedTid thread) const {
  return has_thread(thread) && playhead->space().state.tasks.all().at(thread).entered_call;
}

Result<> Timeline::Parts::end_excursion() {
  if (!excursion) return {};
  Result<> ended = std::move(*excursion).end();
  excursion.reset();
  if (!ended) failure = ended.error();
  return ended;
}

Result<Excursion*> Timeline::Parts::excursion_of(RecordedTid thread) {
  if (failure) return *failure;
  if (!excursion || excursion->thread() != thread) return not_on_excursion();
  return &*excursion;
}

Timeline::Timeline(std::unique_ptr<Parts> parts) : parts_(std::move(parts)) {}

Timeline::~Timeline() = default;

Result<std::unique_ptr<Timeline>> Timeline::open(const std::filesystem::path& log,
                                                 TimelineOptions options) {
  std::unique_ptr<LogReader> reader = DREC_TRY(LogReader::open(log));
  DREC_TRY(check_cpu_can_replay(reader->header()));
  Route route = DREC_TRY(Route::find(*reader, options.pid));
  auto parts = std::make_unique<Parts>(std::move(options), std::move(reader), std::move(route));
  DREC_TRY(parts->start());
  return std::unique_ptr<Timeline>{new Timeline{std::move(parts)}};
}

RecordedTid Timeline::pid() const { return parts_->route.pid; }

Result<Halt> Timeline::resume(Direction direction, std::optional<RecordedTid> step) {
  Parts& parts = *parts_;
  if (step && !parts.failure && !parts.has_thread(*step)) {
    return make_error(ErrorKind::kInvalidArgument, "there is no thread {} at this time",
                      raw(*step));
  }
  return parts.move([&]() -> Result<Outcome> {
    if (direction == Direction::kBackward) {
      DREC_TRY(parts.end_excursion());
      return step ? step_backwards(*parts.travel, parts.stops, *step)
                  : continue_backwards(*parts.travel, parts.stops);
    }
    if (parts.excursion) {
      return Outcome{DREC_TRY(parts.excursion->resume(parts.stops, step.has_value()))};
    }
    if (!step && parts.stops.watchpoints.empty()) parts.playhead->stop_checking_accesses();
    return parts.run_forwards(step);
  });
}

Result<Halt> Timeline::go_to_start() {
  return parts_->jump([&]() -> Result<bool> {
    DREC_TRY(parts_->travel->go_to(parts_->playhead->start_of_process()));
    return true;
  });
}

Result<Halt> Timeline::go_to_start_of_program() {
  return parts_->jump([&]() -> Result<bool> {
    DREC_TRY(parts_->travel->go_to(parts_->playhead->start_of_program()));
    return true;
  });
}

Result<Halt> Timeline::go_to_end() {
  return parts_->jump([&] { return parts_->travel->go_to_event(UINT64_MAX); });
}

Result<Halt> Timeline::go_to_event(std::uint64_t event) {
  return parts_->jump([&]() -> Result<bool> {
    Travel& travel = *parts_->travel;
    const Playhead& playhead = travel.playhead();
    if (!DREC_TRY(travel.go_to_event(event))) return false;
    if (playhead.event() <= event || playhead.now().phase == Phase::kDiverged) return true;
    // No thread runs up to a switch, so the moment before it is found from the one after.
    const Moment after = playhead.now();
    DREC_TRY(go_back_one_moment(travel));
    if (playhead.event() < event) DREC_TRY(travel.go_to(after));
    return true;
  });
}

std::uint64_t Timeline::event() const { return parts_->playhead->event(); }

std::uint64_t Timeline::first_event() const { return parts_->route.first_event; }

std::uint64_t Timeline::last_event() const { return parts_->route.last_event; }

void Timeline::interrupt() { parts_->travel->interrupt(true); }

void Timeline::cancel_interrupt() { parts_->travel->interrupt(false); }

void Timeline::add_breakpoint(GuestAddress address, BreakCondition condition, Bytes filter) {
  parts_->stops.breakpoints[address] = {std::move(condition), std::move(filter)};
}

void Timeline::remove_breakpoint(GuestAddress address) { parts_->stops.breakpoints.erase(address); }

void Timeline::add_watchpoint(const Watchpoint& watchpoint) {
  remove_watchpoint(watchpoint);
  if (!watchpoint.range.empty()) parts_->stops.watchpoints.push_back(watchpoint);
}

void Timeline::remove_watchpoint(const Watchpoint& watchpoint) {
  std::erase(parts_->stops.watchpoints, watchpoint);
}

void Timeline::pass_signals(std::uint64_t signals) { parts_->stops.passed_signals = signals; }

void Timeline::skip_handlers(std::uint64_t signals) { parts_->stops.skipped_handlers = signals; }

std::vector<TimelineThread> Timeline::threads() const {
  if (parts_->failure) return {};
  constexpr std::size_t kLongestName = 15;
  const std::string unnamed =
      std::filesystem::path{program().path}.filename().string().substr(0, kLongestName);
  std::vector<TimelineThread> threads;
  for (const auto& [tid, task] : parts_->playhead->space().state.tasks.all()) {
    if (task.pid != pid()) continue;
    threads.push_back({tid, parts_->route.name_of(tid, event()).value_or(unnamed)});
  }
  return threads;
}

RecordedTid Timeline::current_thread() const {
  return parts_->excursion ? parts_->excursion->thread() : parts_->current;
}

Result<Registers> Timeline::registers(RecordedTid thread) {
  if (parts_->failure) return *parts_->failure;
  return GuestView{*parts_->playhead}.registers(thread);
}

Result<ExtendedRegisters> Timeline::extended_registers(RecordedTid thread) {
  if (parts_->failure) return *parts_->failure;
  return GuestView{*parts_->playhead}.extended_registers(thread);
}

Bytes Timeline::read_memory(Range range) {
  if (parts_->failure) return {};
  Bytes bytes(range.size);
  bytes.resize(GuestView{*parts_->playhead}.read_some(range.start, bytes));
  return bytes;
}

Result<std::vector<TimelineMapping>> Timeline::mappings() {
  if (parts_->failure) return *parts_->failure;
  return GuestView{*parts_->playhead}.mappings(parts_->replay->files());
}

const TimelineProgram& Timeline::program() const { return parts_->program; }

Result<std::shared_ptr<const Descriptor>> Timeline::open_file(const std::string& path) {
  if (parts_->failure) return *parts_->failure;
  const ReplayedFiles& files = parts_->replay->files();
  for (const FileMapping& mapping : parts_->playhead->space().state.mappings.all()) {
    const auto file = files.find(mapping.file);
    if (file && file->path == path) return files.descriptor_of(mapping.file);
  }
  const auto known = parts_->route.files_by_path.find(path);
  if (known == parts_->route.files_by_path.end() ||
      !DREC_TRY(parts_->replay->open(known->second))) {
    return std::shared_ptr<const Descriptor>{};
  }
  return files.descriptor_of(known->second.file);
}

Result<> Timeline::begin_excursion(RecordedTid thread) {
  DREC_TRY(end_excursion());
  if (parts_->failure) return *parts_->failure;
  parts_->excursion.emplace(DREC_TRY(Excursion::begin(
      *parts_->travel, thread, std::bind_front(&Parts::show_output, parts_.get()))));
  return {};
}

Result<> Timeline::end_excursion() { return parts_->end_excursion(); }

bool Timeline::is_on_excursion() const { return parts_->excursion.has_value(); }

Bytes Timeline::read_memory_behind_excursion(Range range) {
  if (parts_->failure || !parts_->excursion) return read_memory(range);
  Bytes bytes(range.size);
  bytes.resize(GuestView{*parts_->playhead}.read_from(parts_->excursion->memory_at_origin(),
                                                      range.start, bytes));
  return bytes;
}

Result<> Timeline::write_memory(GuestAddress address, ByteView bytes) {
  return DREC_TRY(parts_->excursion_of(current_thread()))->write_memory(address, bytes);
}

Result<> Timeline::set_registers(RecordedTid thread, const Registers& registers) {
  return DREC_TRY(parts_->excursion_of(thread))->set_registers(registers);
}

Result<> Timeline::set_extended_registers(RecordedTid thread, const ExtendedRegisters& registers) {
  return DREC_TRY(parts_->excursion_of(thread))->set_extended_registers(registers);
}

Result<Timeline::Digest> Timeline::digest() {
  if (parts_->failure) return *parts_->failure;
  const item::Digest digest = DREC_TRY(take_digest(parts_->playhead->space().view()));
  return Digest{digest.low, digest.high};
}

Timeline::CheckpointUse Timeline::checkpoint_use() const {
  return parts_->travel->checkpoints().use();
}

}  // namespace drec
