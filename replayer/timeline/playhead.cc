#include "replayer/timeline/playhead.h"

#include <algorithm>

#include "base/error.h"
#include "logformat/describe_event.h"
#include "replayer/divergence.h"

namespace drec {
namespace {

using Phase = Moment::Phase;

constexpr std::size_t kLongestTrail = 2048;
constexpr Range kAllAddresses{GuestAddress{}, std::uint64_t{1} << 63};
constexpr std::uint64_t kForeignCode = UINT64_MAX;

// No processor takes more backward jumps than this, so a guest that does has diverged.
constexpr std::uint64_t kMostTicksPerNanosecond = 8;
constexpr std::uint64_t kClockSlack = 10'000'000;

bool needs_task(const Item& item) {
  return is_any_of<item::Calls, item::Instruction, item::EnterCall, item::Signal, item::Position>(
      item);
}

bool changes_file(const Item& item) {
  return is_any_of<item::WriteFile, item::ResizeFile, item::ClearFile>(item);
}

}  // namespace

Playhead::Playhead(const Route& route, RouteReplay& replay,
                   std::function<void(Channel, ByteView)> on_output)
    : route_(route), replay_(replay) {
  calls_setting_.on_output = [this, show = std::move(on_output)](Channel channel, ByteView bytes) {
    move_.had_output = true;
    if (leash_.shows_output) show(channel, bytes);
  };
}

Result<> Playhead::rewind() {
  detach();
  leash_ = {};
  place_ = {};
  DREC_TRY(replay_.thaw({}));
  return settle();
}

Result<Playhead::Frozen> Playhead::freeze() {
  DREC_TRY(replay_.space_of(program().stream));  // The runner has been using it.
  Frozen frozen;
  frozen.place_ = place_;
  if (calls_) frozen.place_.calls = calls_->progress();
  frozen.route_ = DREC_TRY(replay_.freeze());
  return frozen;
}

Result<> Playhead::thaw(const Frozen& frozen) {
  detach();
  place_ = frozen.place_;
  DREC_TRY(replay_.thaw(frozen.route_));
  DREC_TRY(attach());
  item_ = DREC_TRY(replay_.peek());
  if (now().phase == Phase::kInstruction) open_item();
  return {};
}

Result<> Playhead::attach() {
  ReplayedSpace* space = DREC_TRY(replay_.space_of(program().stream));
  if (runner_) return {};
  if (space == nullptr) {
    return failure("the replay cannot reach process {}: {}", raw(route_.pid),
                   place_.divergence
                       ? fmt::format("process {} diverges before", place_.divergence->pid)
                       : "the log has lost a file that it needs");
  }
  auto cache = caches_.find(place_.program);
  if (cache == caches_.end()) {
    CodeCache code{DREC_TRY(CacheMemory::create(program().addresses))};
    cache = caches_.emplace(place_.program, Cache{std::move(code)}).first;
  }
  CodeCache& code = cache->second.code;
  if (!std::exchange(place_.has_cache_mapped, true)) DREC_TRY(code.memory().map_into(space->host));
  if (std::exchange(cache->second.code_version, place_.code_version) != place_.code_version) {
    code.suspect(kAllAddresses);
  }
  runner_.emplace(*space, code, patches(), place_.moment.ticks);
  return {};
}

void Playhead::detach() {
  close_item();
  runner_.reset();
}

void Playhead::open_item() {
  if (const auto* calls = std::get_if<item::Calls>(item_.get())) {
    calls_.emplace(space(), *calls, space().state.events + 1, calls_setting_,
                   std::exchange(place_.calls, std::nullopt));
  } else if (const auto* position = std::get_if<item::Position>(item_.get())) {
    const auto known = ticks_of_positions_.find(replay_.step());
    position_.emplace(
        *runner_, *position,
        known == ticks_of_positions_.end() ? std::nullopt : std::optional{known->second});
  }
}

void Playhead::close_item() {
  calls_.reset();
  watched_call_.reset();
  position_.reset();
  trail_.clear();
}

Runner& Playhead::lend_runner() {
  close_item();
  caches_.at(place_.program).code_version = kForeignCode;
  return *runner_;
}

// Replays all that comes before the next moment.
Result<> Playhead::settle() {
  std::optional<WatchedValues> values;
  while (!place_.divergence && (item_ = DREC_TRY(replay_.peek()))) {
    if (!DREC_TRY(is_own_turn(*item_))) {
      DREC_TRY(replay_other_item(values));
    } else if (DREC_TRY(enter_own_item())) {
      break;
    }
  }
  DREC_TRY(attach());
  if (values) note_hit(values->first_changed(space().host.memory()));
  if (place_.divergence) return note_moment(Phase::kDiverged);
  if (!item_) return note_moment(Phase::kEnd);
  const bool is_signal = std::holds_alternative<item::Signal>(*item_) && !runs_to_trap(*item_);
  return note_moment(is_signal ? Phase::kSignal : Phase::kInstruction);
}

Result<bool> Playhead::is_own_turn(const Item& item) {
  if (replay_.stream() != program().stream || !needs_task(item)) return false;
  const ReplayedSpace* space = DREC_TRY(replay_.space_of(program().stream));
  return space != nullptr && space->state.tasks.pid() == route_.pid;
}

Result<bool> Playhead::enter_own_item() {
  DREC_TRY(attach());
  DREC_TRY(check_turn(space().state.tasks, *item_));
  place_.ticks_at_item = now().ticks;
  open_item();
  if (calls_ && space().state.tasks.entered_call()) {
    DREC_TRY(finish_call(DREC_TRY(calls_->finish_entered_call())));
    return calls_.has_value();
  }
  if (position_) return !DREC_TRY(judge_position());
  if (runs_to_trap(*item_) || !is_fatal_signal()) return true;
  DREC_TRY(replay_own_item());
  return false;
}

Result<> Playhead::replay_other_item(std::optional<WatchedValues>& values) {
  const Item& item = *item_;
  const bool is_at_home = replay_.stream() == program().stream;
  if (runner_) {
    bool may_change_values = !is_at_home || needs_task(item) || changes_file(item);
    for (const Range range : is_at_home ? ranges_changed_by(item) : std::vector<Range>{}) {
      const auto hit = first_hit(leash_.watchpoints, std::array{Access{range, false, true}});
      if (std::holds_alternative<item::WriteMemory>(item)) note_hit(hit);
      may_change_values |= hit.has_value();
    }
    if (may_change_values && !values) values.emplace(leash_.watchpoints, space().host.memory());
    // A child of vfork is about to run in the same host.
    if (is_at_home && needs_task(item)) {
      runner_->watch({});
      detach();
    }
  }
  if (is_at_home || changes_file(item)) follow_code_change(item);

  const auto* exec = std::get_if<item::LeaveByExec>(&item);
  const bool leaves = is_at_home && exec != nullptr && exec->pid == route_.pid;
  if (leaves) {
    if (runner_) runner_->watch({});
    detach();
    values.reset();
    move_.hit.reset();
    place_ = {.moment = now(), .program = place_.program + 1};
  }
  const StreamId stream = replay_.stream();
  const bool is_own_output = is_at_home && runner_ && space().state.tasks.pid() == route_.pid;
  Comparison mismatch =
      DREC_TRY(replay_.replay(item, is_own_output ? calls_setting_.on_output : nullptr));
  if (!mismatch) return {};
  return diverge(*std::move(mismatch), *DREC_TRY(replay_.space_of(stream)));
}

void Playhead::follow_code_change(const Item& item) {
  const std::vector<Range> ranges =
      changes_file(item) ? std::vector{kAllAddresses} : ranges_changed_by(item);
  for (const Range range : ranges) {
    if (program().addresses.executable.runs_within(range).empty()) continue;
    place_.code_version = replay_.step() + 1;
    if (!runner_) continue;
    runner_->note_map_change();
    runner_->cache().suspect(range);
    caches_.at(place_.program).code_version = place_.code_version;
  }
}

Result<> Playhead::note_moment(Phase phase) {
  place_.moment = {replay_.step(), now().ticks, DREC_TRY(space().host.task().registers()).ip(),
                   phase};
  starts_.emplace(place_.program, now());
  const std::uint64_t done = space().state.events + (calls_ ? calls_->progress().events : 0);
  place_.event = std::max(program().number_of(done + 1), route_.first_event);
  if (phase == Phase::kEnd) {
    place_.event = route_.fatal_signal ? program().number_of(route_.fatal_signal->ordinal)
                                       : route_.last_event + (route_.end.ending ? 0 : 1);
  }
  return {};
}

Result<Move> Playhead::move(const Leash& leash) {
  if (now().is_last()) return Move{};
  leash_ = leash;
  move_ = {};
  if (now().phase == Phase::kSignal) {
    place_.last_active[thread()] = now().ticks;
    DREC_TRY(replay_own_item());
    DREC_TRY(settle());
  } else {
    DREC_TRY(run_guest());
  }
  return move_;
}

Result<> Playhead::run_guest() {
  const Moment before = now();
  const RecordedTid runs = thread();
  const PositionWatch::Plan plan =
      position_ ? DREC_TRY(position_->prepare(before.ticks, !leash_.watchpoints.empty()))
                : PositionWatch::Plan{};
  std::optional<Footprint> footprint;
  if (leash_.is_single) {
    footprint = DREC_TRY(Footprint::of(DREC_TRY(runner_->decode(before.ip)), space().host));
  }
  const RunEnd end = DREC_TRY(run_or_step(plan));
  note_hit(end.hit);
  DREC_TRY(note_moment(Phase::kInstruction));
  const bool has_moved = now() != before;

  if (footprint && end.kind == RunEnd::Kind::kAtInstruction) {
    if (trail_.size() == kLongestTrail) trail_.pop_front();
    trail_.push_back({*std::move(footprint), before, last_active(runs)});
  } else if (has_moved || end.kind != RunEnd::Kind::kOutOfTicks) {
    trail_.clear();
  }
  const bool is_held_back = end.kind == RunEnd::Kind::kAtEvent && event() >= leash_.event_limit &&
                            !is_any_of<item::Signal, item::Position>(*item_);
  move_.is_at_event = is_held_back;
  move_.is_at_limit =
      is_held_back || (end.kind == RunEnd::Kind::kOutOfTicks && now().ticks >= leash_.tick_limit);
  if (has_moved || (end.kind != RunEnd::Kind::kOutOfTicks && !is_held_back)) {
    place_.last_active[runs] = now().ticks;
  }
  if (is_held_back) return {};

  DREC_TRY(follow_run(end, has_moved));
  if (place_.divergence || replay_.step() != before.step) return settle();
  return note_moment(now().phase);
}

Result<RunEnd> Playhead::run_or_step(const PositionWatch::Plan& plan) {
  std::vector<GuestAddress>& breakpoints = leash_.breakpoints;
  std::erase_if(breakpoints,
                [&](GuestAddress address) { return leash_.filters.contains(address); });
  if (!leash_.is_single) runner_->cache().set_filters(leash_.filters);
  if (plan.breaks_at_anchor) breakpoints.push_back(position_->anchor());
  if (leash_.ip_limit) breakpoints.push_back(*leash_.ip_limit);
  std::ranges::sort(breakpoints);
  runner_->cache().set_breakpoints(breakpoints);
  runner_->watch(leash_.watchpoints);
  const std::uint64_t limit =
      std::max(now().ticks, std::min({leash_.tick_limit, plan.tick_limit, last_tick_of_item()}));

  if (position_ && now().ip == position_->anchor()) return runner_->step(limit, plan.rounds_left);
  if (leash_.is_single || runner_->cache().has_breakpoint(now().ip) ||
      runner_->cache().has_filter(now().ip)) {
    return runner_->step(limit);
  }
  if (!calls_) return runner_->run(limit);
  calls_->lend(calls_to_lend());
  Result<RunEnd> end = runner_->run(limit);
  DREC_TRY(calls_->take_back());
  return end;
}

// The supervisor takes the call that the move ends at, and each that touches a watchpoint.
std::uint64_t Playhead::calls_to_lend() {
  constexpr std::uint64_t kMostAhead = 1024;
  const std::uint64_t ordinal = program().ordinal_from(leash_.event_limit);
  const std::uint64_t before_limit = ordinal - std::min(ordinal, space().state.events + 1);
  if (leash_.watchpoints.empty()) return before_limit;

  const Progress& progress = calls_->progress();
  if (!watched_call_ || watched_call_->index < progress.events ||
      !std::ranges::equal(watched_call_->watchpoints, leash_.watchpoints)) {
    watched_call_ = {{leash_.watchpoints.begin(), leash_.watchpoints.end()}, progress.events};
    const Bytes& records = std::get<item::Calls>(*item_).records;
    RecordReader reader{records.data() + progress.record_bytes, records.data() + records.size()};
    for (DecodedCall call; watched_call_->index < progress.events + kMostAhead &&
                           decode_call(reader, call) && !first_hit(leash_.watchpoints, call);) {
      ++watched_call_->index;
    }
  }
  return std::min(before_limit, watched_call_->index);
}

Result<> Playhead::follow_run(const RunEnd& end, bool has_moved) {
  using Kind = RunEnd::Kind;
  if (end.kind == Kind::kAtEvent) return take_event(end);
  const bool may_be_midway = end.kind == Kind::kMidway || end.kind == Kind::kAtHookTrap;
  if (position_ && (has_moved || may_be_midway) && DREC_TRY(judge_position())) return {};
  if (may_be_midway && position_->is_repeated()) {
    const RunEnd rest = DREC_TRY(runner_->step(UINT64_MAX));
    note_hit(rest.hit);
    if (rest.kind == Kind::kAtEvent) return take_event(rest);
  }
  if (end.kind != Kind::kOutOfTicks || now().ticks < last_tick_of_item()) return {};
  const std::uint64_t next = space().state.events + (calls_ ? calls_->progress().events : 0) + 1;
  if (!position_) {
    return diverge({next, "event", "an event", describe(Overdue{}, space().host.memory())},
                   space());
  }
  const bool loops = ticks_of_endless_loops_.contains(replay_.step());
  return diverge(
      position_->mismatch(
          next, loops ? "an endless loop" : "no such state, in many times the recorded time"),
      space());
}

// The core runs the instruction that traps once more, in its own place, and checks what it finds.
Result<> Playhead::take_event(const RunEnd& end) {
  if (std::holds_alternative<item::Signal>(*item_) && !end.arrival && !is_fatal_signal()) {
    return note_moment(Phase::kSignal);
  }
  if (!calls_ && !position_) return replay_own_item();
  if (!end.arrival) space().budget.restart(space().host.tid());
  const Arrival arrival = end.arrival ? *end.arrival : DREC_TRY(run_to_next_event(space()));
  if (calls_) return finish_call(DREC_TRY(calls_->replay_next(arrival)));
  return diverge(
      position_->mismatch(space().state.events + 1, describe(arrival, space().host.memory())),
      space());
}

Result<> Playhead::finish_call(const Comparison& mismatch) {
  if (mismatch) return diverge(*mismatch, space());
  note_hit(first_hit(leash_.watchpoints, calls_->last_record()));
  return calls_->is_done() ? finish_item() : Result<>{};
}

Result<bool> Playhead::judge_position() {
  if (DREC_TRY(space().host.task().registers()).ip() != position_->anchor()) return false;
  const CandidateJudge::Ruling ruling = DREC_TRY(position_->judge(now().ticks));
  if (ruling == CandidateJudge::Ruling::kNever) {
    ticks_of_endless_loops_.emplace(replay_.step(), now().ticks);
  }
  if (ruling != CandidateJudge::Ruling::kFound) return false;
  ticks_of_positions_[replay_.step()] = now().ticks;
  arrive_at(space(), std::get<item::Position>(*item_));
  DREC_TRY(finish_item());
  return true;
}

Result<> Playhead::replay_own_item() {
  close_item();
  Comparison mismatch = DREC_TRY(replay_.replay(*item_, nullptr));
  return mismatch ? diverge(*std::move(mismatch), space()) : Result<>{};
}

Result<> Playhead::finish_item() {
  close_item();
  return replay_.pass(*item_);
}

bool Playhead::is_fatal_signal() const {
  return route_.fatal_signal && place_.program + 1 == route_.programs.size() &&
         std::holds_alternative<item::Signal>(*item_) &&
         space().state.events + 1 == route_.fatal_signal->ordinal;
}

// A divergence must come at the same moment each time, or there would be no going back from it.
std::uint64_t Playhead::last_tick_of_item() const {
  for (const auto* known : {&ticks_of_positions_, &ticks_of_endless_loops_}) {
    if (const auto found = known->find(replay_.step()); found != known->end()) return found->second;
  }
  constexpr std::uint64_t kYears = std::uint64_t{1} << 58;
  const auto* position = std::get_if<item::Position>(item_.get());
  const std::uint64_t recorded = position != nullptr
                                     ? position->nanoseconds
                                     : space().state.cpu_time.nanoseconds + item::CpuTime::kStep;
  return place_.ticks_at_item +
         kMostTicksPerNanosecond * (std::min(recorded, kYears) + kClockSlack);
}

Result<> Playhead::diverge(Mismatch mismatch, ReplayedSpace& where) {
  // Another stream's events have no number here. The process's next is the first that it affects.
  mismatch.event = runner_ && &where == &space() ? program().number_of(mismatch.event) : event();
  place_.divergence = DREC_TRY(explain(std::move(mismatch), where));
  close_item();
  return {};
}

void Playhead::note_hit(const std::optional<Watchpoint>& watchpoint) {
  if (watchpoint && !move_.hit) move_.hit = {*watchpoint, thread()};
}

Result<std::optional<Watchpoint>> Playhead::undo(Watchpoints watchpoints) {
  const TrailEntry entry = std::move(trail_.back());
  trail_.pop_back();
  DREC_TRY(entry.footprint.undo(space().host));
  place_.moment = entry.moment;
  place_.last_active.erase(thread());
  if (entry.last_active) place_.last_active[thread()] = *entry.last_active;
  if (position_) open_item();  // Its judge would take the same state twice for an endless loop.
  return first_hit(watchpoints, entry.footprint.accesses);
}

std::optional<std::uint64_t> Playhead::last_active(std::optional<RecordedTid> thread) const {
  if (!thread) return now() == start_of_program() ? std::nullopt : std::optional{now().ticks};
  const auto found = place_.last_active.find(*thread);
  return found == place_.last_active.end() ? std::nullopt : std::optional{found->second};
}

RecordedTid Playhead::thread() const {
  const GuestTasks& tasks = space().state.tasks;
  const auto is_own = [&](RecordedTid tid) {
    return tasks.all().contains(tid) && tasks.all().at(tid).pid == route_.pid;
  };
  if (now().phase == Phase::kEnd && route_.fatal_signal && is_own(route_.fatal_signal->thread)) {
    return route_.fatal_signal->thread;
  }
  if (is_own(tasks.tid())) return tasks.tid();
  for (const auto& [tid, task] : tasks.all()) {
    if (task.pid == route_.pid) return tid;
  }
  return route_.pid;
}

const item::Signal* Playhead::signal() const {
  if (now().phase == Phase::kSignal) return std::get_if<item::Signal>(item_.get());
  const bool is_killed =
      now().phase == Phase::kEnd && route_.fatal_signal && !replay_.has_lost_file();
  return is_killed ? &route_.fatal_signal->signal : nullptr;
}

}  // namespace drec
