#include "replayer/gdb/execution.h"

#include <algorithm>

#include "base/error.h"
#include "base/overloaded.h"
#include "replayer/gdb/halt_text.h"
#include "replayer/gdb/packets.h"

namespace drec::gdb {
namespace {

std::string watch_reason(const Watchpoint& watchpoint) {
  using enum Watchpoint::Kind;
  const char* prefix = watchpoint.kind == kWrite ? "" : watchpoint.kind == kRead ? "r" : "a";
  return fmt::format("{}watch:{:x};", prefix, watchpoint.range.start.value());
}

std::optional<halt::Signal> signal_at(const Halt& halt) {
  if (const auto* signal = std::get_if<halt::Signal>(&halt)) return *signal;
  const auto* end = std::get_if<halt::EndOfHistory>(&halt);
  return end != nullptr ? end->signal : std::nullopt;
}

bool has_thread(const Timeline& timeline, RecordedTid thread) {
  const std::vector<TimelineThread> threads = timeline.threads();
  return std::ranges::find(threads, thread, &TimelineThread::tid) != threads.end();
}

}  // namespace

Execution::Execution(Timeline& timeline, Modules& modules, FileNames& names, const Dialect& dialect)
    : timeline_(timeline),
      modules_(modules),
      names_(names),
      dialect_(dialect),
      breakpoints_(timeline),
      calls_(timeline) {}

void Execution::pass_signals(const request::PassSignals& request) {
  for (std::size_t i = 0; i < passed_signals_.size(); ++i) {
    const GdbSignal signal = to_gdb_signal(static_cast<int>(i) + 1);
    passed_signals_[i] = std::ranges::count(request.numbers, raw(signal)) > 0;
  }
}

bool Execution::is_passed(const halt::Signal& signal) const {
  return passed_signals_[static_cast<std::size_t>(signal.number - 1) % passed_signals_.size()];
}

Stop Execution::introduce() {
  has_jumped_ = false;
  told_execs_ = timeline_.program().execs;
  owed_.clear();
  return {.thread = timeline_.current_thread()};
}

Result<> Execution::leave_present() {
  DREC_TRY(calls_.abandon());
  timeline_.cancel_interrupt();
  has_jumped_ = true;
  signal_.reset();
  signal_for_next_step_.reset();
  owed_.clear();
  return {};
}

Result<std::string> Execution::jump(DebugOptions::Place place) {
  DREC_TRY(leave_present());
  const auto to_edge = [&](DebugOptions::Edge edge) {
    return edge == DebugOptions::Edge::kStart ? timeline_.go_to_start() : timeline_.go_to_end();
  };
  const auto to_event = [&](std::uint64_t event) { return timeline_.go_to_event(event); };
  const Halt halt = DREC_TRY(std::visit(Overloaded{to_edge, to_event}, place));
  signal_ = signal_at(halt);
  return explain(halt, timeline_);
}

Result<> Execution::restart() {
  DREC_TRY(leave_present());
  breakpoints_.remove_all();
  DREC_TRY(timeline_.go_to_start_of_program());
  return {};
}

Result<Stop> Execution::resume(const request::Resume& request) {
  Result<Stop> stop = next_stop(request);
  awaited_.reset();
  has_user_looked_ = false;
  return stop;
}

Result<Stop> Execution::next_stop(const request::Resume& request) {
  // Told not to stop at this signal, gdb would run the replay and take that for the function.
  if (calls_.has_faulted() && !has_user_looked_) {
    return Stop{.thread = calls_.thread(),
                .signal = GdbSignal::kNone,
                .explanation = "the called function has crashed"};
  }
  if (calls_.is_ready_to_run() && !request.backwards) {
    // gdb would first step another thread past a breakpoint, but only one runs in an excursion.
    if (request.step && request.thread != calls_.thread()) {
      return Stop{.thread = *request.thread, .signal = GdbSignal::kWaiting};
    }
    return stop_for(DREC_TRY(calls_.run(request.step)), request);
  }
  const bool has_lost_frames = DREC_TRY(calls_.abandon());
  if (std::exchange(has_jumped_, false) || has_lost_frames) catch_up(request);
  if (owed_.empty() && !request.step) DREC_TRY(owe_awaited_hit());
  if (owed_.empty()) DREC_TRY(move(request));
  return pay();
}

void Execution::catch_up(const request::Resume& request) {
  const RecordedTid thread = timeline_.current_thread();
  const bool is_other_program = timeline_.program().execs != told_execs_;
  // gdb takes a trap for the end of its step only in the same thread and program.
  const bool ends_step = thread == request.thread && !is_other_program;
  if (request.step && request.alone && !ends_step) {
    owed_.push_back({.thread = *request.thread, .signal = GdbSignal::kWaiting});
  }
  if (is_other_program) {
    owed_.push_back({.kind = Stop::Kind::kExec, .thread = thread});
  } else {
    owe_changed_libraries();
  }
  if (!request.step) return;
  owed_.push_back({.thread = thread, .signal = ends_step ? GdbSignal::kTrap : GdbSignal::kNone});
}

// gdb follows the loader by a breakpoint, which says too little backwards, and which a jump skips.
void Execution::owe_changed_libraries() {
  if (modules_.link_map() == told_libraries_) return;
  owed_.push_back({.kind = Stop::Kind::kLibraries, .thread = timeline_.current_thread()});
}

// After a stop of another thread that it keeps from the user, gdb returns to the one that it steps:
// it asks whether that is alive, sets a breakpoint where it stands, and expects the hit at once. If
// the thread had to wait for its turn, others could meanwhile hit that breakpoint a million times.
Result<> Execution::owe_awaited_hit() {
  if (!awaited_ || has_user_looked_ || !dialect_.breakpoint_reasons) return {};
  if (breakpoints_.has(DREC_TRY(timeline_.registers(*awaited_)).ip())) {
    owed_.push_back({.thread = *awaited_, .reason = "swbreak:;"});
  }
  return {};
}

Result<> Execution::move(const request::Resume& request) {
  if (request.step && !has_thread(timeline_, *request.thread)) {
    return failure("thread {} does not exist at this point", raw(*request.thread));
  }
  const bool steps_forwards = request.step && !request.backwards;
  if (auto kept = std::exchange(signal_for_next_step_, std::nullopt);
      kept && steps_forwards && kept->thread == request.thread) {
    owed_.push_back(*std::move(kept));
    return {};
  }
  std::optional<GuestAddress> start;
  if (request.step) start = DREC_TRY(timeline_.registers(*request.thread)).ip();
  const std::optional<GuestAddress> origin = request.alone ? start : std::nullopt;
  breakpoints_.set_stand_in(timeline_.threads().size() > 1 ? origin : std::nullopt);
  const Result<Halt> halt = run(request);
  breakpoints_.set_stand_in(std::nullopt);
  if (!halt) return halt.error();

  signal_ = signal_at(*halt);
  Stop stop = DREC_TRY(stop_for(*halt, request));
  const auto* signal = std::get_if<halt::Signal>(&*halt);
  if (steps_forwards && signal != nullptr && is_passed(*signal) && stop.thread == request.thread &&
      DREC_TRY(timeline_.registers(stop.thread)).ip() != start) {
    signal_for_next_step_ = std::exchange(stop, Stop{.thread = stop.thread});
  }
  // While gdb steps one thread past a breakpoint, a stop of another fails one of its assertions,
  // and the edge of history leaves it hung. So that step must seem to be over first.
  if (origin && (stop.thread != request.thread || stop.kind == Stop::Kind::kEdgeOfHistory)) {
    owed_.push_back(DREC_TRY(end_of_lone_step(*request.thread, *origin)));
  }
  if (request.backwards) owe_changed_libraries();
  owed_.push_back(stop);
  return {};
}

Result<Stop> Execution::end_of_lone_step(RecordedTid thread, GuestAddress origin) {
  if (!has_thread(timeline_, thread)) {
    return Stop{.thread = thread, .signal = GdbSignal::kWaiting, .shown_ip = origin};
  }
  // If it has entered a system call, that counts. Otherwise a signal makes gdb put the step off.
  const bool has_moved = DREC_TRY(timeline_.registers(thread)).ip() != origin;
  return Stop{.thread = thread, .signal = has_moved ? GdbSignal::kTrap : GdbSignal::kWaiting};
}

Result<Halt> Execution::run(const request::Resume& request) {
  const Direction direction = request.backwards ? Direction::kBackward : Direction::kForward;
  // gdb must hear of any signal that interrupts a step, to run through its handler.
  timeline_.pass_signals(request.step ? 0 : passed_signals_.to_ullong());
  timeline_.skip_handlers(passed_signals_.to_ullong());  // As gdb itself does forwards.
  for (;;) {
    Halt halt = DREC_TRY(timeline_.resume(direction, request.step ? request.thread : std::nullopt));
    if (DREC_TRY(is_worth_a_stop(halt, request))) return halt;
  }
}

Result<bool> Execution::is_worth_a_stop(const Halt& halt, const request::Resume& request) {
  const RecordedTid thread = timeline_.current_thread();
  if (const auto* signal = std::get_if<halt::Signal>(&halt)) {
    return !request.step || thread == request.thread || !is_passed(*signal);
  }
  if (request.within.empty() || !std::holds_alternative<halt::Stepped>(halt)) return true;
  const GuestAddress ip = DREC_TRY(timeline_.registers(thread)).ip();
  return !request.within.contains(ip) || breakpoints_.has(ip);
}

Result<Stop> Execution::stop_for(const Halt& halt, const request::Resume& request) {
  Stop stop{.thread = timeline_.current_thread(), .explanation = explain(halt, timeline_)};
  const GuestAddress ip = DREC_TRY(timeline_.registers(stop.thread)).ip();
  const auto reach_edge = [&](std::string_view reason) {
    stop.kind = Stop::Kind::kEdgeOfHistory;
    stop.reason = reason;
  };
  // The stepped thread may have ended. If that was on the way past a breakpoint, gdb is to go on,
  // which it does after what seems a hit of one that it has since removed.
  const auto end_step = [&](const halt::Stepped&) {
    if (stop.thread == request.thread) return;
    if (request.alone && dialect_.breakpoint_reasons) {
      stop.reason = "swbreak:;";
    } else {
      stop.signal = GdbSignal::kNone;
    }
  };
  std::visit(Overloaded{
                 end_step,
                 [&](const halt::Breakpoint&) {
                   if (!dialect_.breakpoint_reasons) return;
                   stop.reason = breakpoints_.is_only_hardware(ip) ? "hwbreak:;" : "swbreak:;";
                 },
                 [&](const halt::Watch& hit) { stop.reason = watch_reason(hit.watchpoint); },
                 [&](const halt::Signal& signal) {
                   // Backwards, gdb would try to run through a handler that lies ahead.
                   if (request.backwards && request.step && is_passed(signal)) return;
                   stop.signal = to_gdb_signal(signal.number);
                 },
                 [&](const halt::Exec&) { stop.kind = Stop::Kind::kExec; },
                 [&](const halt::Interrupted&) { stop.signal = GdbSignal::kInterrupt; },
                 [&](const halt::StartOfHistory&) { reach_edge("replaylog:begin;"); },
                 [&](const halt::EndOfHistory&) { reach_edge("replaylog:end;"); },
                 [&](const halt::Diverged&) { reach_edge("replaylog:end;"); },
             },
             halt);
  return stop;
}

Stop Execution::pay() {
  Stop stop = std::move(owed_.front());
  owed_.pop_front();
  if (stop.kind == Stop::Kind::kLibraries) stop.reason = "library:;";
  if (stop.kind == Stop::Kind::kExec) {
    told_execs_ = timeline_.program().execs;
    breakpoints_.remove_all();  // gdb forgets them without a word.
    if (dialect_.exec_stops) {
      stop.reason = fmt::format("exec:{};", to_hex(names_.name_of(timeline_.program().path)));
    }
  }
  return stop;
}

}  // namespace drec::gdb
