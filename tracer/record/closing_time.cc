#include "tracer/record/closing_time.h"

#include <algorithm>

#include "base/error.h"
#include "base/process_maps.h"
#include "base/text.h"
#include "base/x86_64/own_traps.h"
#include "tracer/record/task_state.h"

namespace drec {
namespace {

using Clock = ClosingTime::Clock;

constexpr Clock::time_point kNever = Clock::time_point::max();
// A task that sleeps where only SIGKILL reaches it never stops to be ended in good order.
constexpr std::chrono::seconds kPatience{2};
constexpr std::chrono::milliseconds kBetweenQuestions{50};

Clock::time_point after(std::optional<std::chrono::nanoseconds> time) {
  constexpr std::chrono::years kForever{100};  // Anything longer would overflow the clock.
  return time && *time < kForever ? Clock::now() + *time : kNever;
}

void name_survivors(Recorder& recorder) {
  constexpr std::size_t kMostNamed = 10;
  std::string names;
  std::size_t count = 0;
  for (const auto& [tid, task] : recorder.tasks) {
    if (tid != task->process->pid || task->process->is_dying || ++count > kMostNamed) continue;
    const Result<std::string> name = read_whole_file(proc_path(tid, "comm"));
    names += fmt::format("{}{} (pid {})", count == 1 ? "" : ", ",
                         name ? printable(name->substr(0, name->size() - 1)) : "?", raw(tid));
  }
  if (count == 0) return;
  if (count > kMostNamed) names += fmt::format(" and {} more", count - kMostNamed);
  recorder.warnings.add(
      fmt::format("drec ended {}, which outlived the first process{}", names,
                  recorder.controls.detached ? "" : "; use --linger to wait longer"));
}

}  // namespace

ClosingTime::ClosingTime(const RecordOptions& options)
    : options_(options), time_limit_(after(options.timeout)), deadline_(time_limit_) {}

void ClosingTime::note_first_process_ended() {
  deadline_ = std::min(deadline_, has_timed_out_ ? kNever : after(options_.linger));
  next_question_ = Clock::now();
}

void ClosingTime::put_off(Clock::duration time) {
  if (time_limit_ == kNever) return;
  if (deadline_ == time_limit_) deadline_ += time;
  time_limit_ += time;
}

Clock::time_point ClosingTime::keep(Recorder& recorder, Clock::time_point now) {
  if (next_question_ && now >= *next_question_) {
    next_question_ = now + kBetweenQuestions;
    OwnTraps::lift();
    const bool may_linger =
        !recorder.controls.stop.stop_requested() && (!options_.on_linger || options_.on_linger());
    if (!may_linger && !recorder.is_closing) deadline_ = now;
  }
  if (now >= deadline_ && recorder.is_closing) {
    kill_all_processes(recorder);
    deadline_ = kNever;
  } else if (now >= deadline_) {
    close(recorder, now);
  }
  return std::min(deadline_, next_question_.value_or(kNever));
}

void ClosingTime::close(Recorder& recorder, Clock::time_point now) {
  has_timed_out_ = now >= time_limit_;
  if (!has_timed_out_ && !recorder.controls.stop.stop_requested()) name_survivors(recorder);
  recorder.is_closing = true;
  deadline_ = now + kPatience;
  for (const auto& [tid, task] : recorder.tasks) {
    if (!task->parked) task->interrupt();
  }
}

void kill_all_processes(const Recorder& recorder) {
  for (const auto& [tid, task] : recorder.tasks) {
    if (tid == task->process->pid) kill(raw(tid), SIGKILL);
  }
}

}  // namespace drec
