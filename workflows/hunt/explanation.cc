#include "workflows/hunt/explanation.h"

#include <filesystem>

#include "base/error.h"
#include "base/text.h"
#include "workflows/report/own_code.h"

namespace drec::hunting {
namespace {

std::string base_name(const std::string& path) { return std::filesystem::path{path}.filename(); }

std::optional<std::string> line_of(const StackFrame& frame) {
  if (!frame.file || !frame.line) return std::nullopt;
  return fmt::format("{}:{}", base_name(*frame.file), *frame.line);
}

std::string describe_place(const std::vector<StackFrame>& stack) {
  const std::optional<std::size_t> own = reporting::find_own_frame(stack);
  if (!own) return {};
  const StackFrame& frame = stack[*own];
  std::string function = frame.function ? " in " + *frame.function : "";
  if (const std::optional<std::string> line = line_of(frame)) return " at " + *line + function;
  if (frame.function || !frame.module || !frame.offset) return function;
  return fmt::format(" at {}+{:#x}", base_name(*frame.module), *frame.offset);
}

std::string describe_previous(const Action& action, const FrozenStack& task) {
  if (action.address.is_null()) return action.name;
  const std::vector<StackFrame> frames = task.frames_at(action.address);
  const std::optional<std::size_t> own = reporting::find_own_frame(frames);
  const std::optional<std::string> line = own ? line_of(frames[*own]) : std::nullopt;
  return line ? fmt::format("{} ({})", action.name, *line) : action.name;
}

std::string describe_moment(const TakenPause& taken, const FrozenStack& task) {
  const Pause& pause = taken.pause;
  const std::string& action = taken.action.name;
  if (pause.tears) return "between the load and the store of one instruction";
  const PauseSite::Kind kind = pause.at.site.kind;
  if (kind == PauseSite::Kind::kSwitch) return "at the end of its time slice";
  if (pause.steps > 0) {
    const std::string start = kind == PauseSite::Kind::kBirth ? "its start"
                              : kind == PauseSite::Kind::kFunction
                                  ? "the start of " + action
                                  : describe_previous(taken.action, task);
    return fmt::format("{} instruction{} past {}", pause.steps, pause.steps == 1 ? "" : "s", start);
  }
  if (kind == PauseSite::Kind::kBirth) return "at its start";
  if (pause.reads_last_instant) return "after " + action + " had read the last instant of a second";
  if (kind == PauseSite::Kind::kAfterCall) return "after " + action;
  if (!taken.previous) return "before " + action;
  return fmt::format("between {} and {}", describe_previous(*taken.previous, task), action);
}

std::string describe_end(const TakenPause& taken) {
  using End = TakenPause::End;
  const double milliseconds = std::chrono::duration<double, std::milli>{taken.length}.count();
  if (taken.pause.until == Pause::Until::kNextSecond) return "until the next second had begun";
  if (taken.signal != 0) return fmt::format("until {} had come", signal_name(taken.signal));
  return fmt::format("for {:.{}f} ms{}", milliseconds, milliseconds < 1 ? 1 : 0,
                     taken.end == End::kIdle ? ", until all others slept" : "");
}

Perturbation explain_pause(const TakenPause& taken, const FrozenStack& task) {
  std::vector<StackFrame> stack = task.unwind();
  std::string text = fmt::format(
      "thread {} of {} (pid {}) was stopped{}, {}, {}", task.thread_number(), task.program(),
      task.pid(), describe_place(stack), describe_moment(taken, task), describe_end(taken));
  return {"pause", std::move(text), std::move(stack)};
}

}  // namespace

std::vector<Perturbation> explain(const Attempt& attempt) {
  std::vector<Perturbation> all;
  for (std::size_t nth = 0; nth < attempt.pauses.size(); ++nth) {
    all.push_back(explain_pause(attempt.pauses[nth], attempt.stacks.at(nth)));
  }
  const ChaosScript script = attempt.recipe.script.value_or(ChaosScript{});
  if (script.order == Order::kByPriority) {
    all.push_back(
        {"order", "threads ran by random priorities, not in the order of their creation"});
  }
  if (script.order == Order::kRestless) {
    all.push_back({"switches", "threads were switched often, at random instants"});
  }
  if (script.layout_seed) {
    all.push_back({"layout", "the heap and the libraries lay at certain addresses"});
  }
  if (script.midnight) {
    all.push_back({"midnight", fmt::format("the run began up to {} s before midnight, {}",
                                           script.midnight->after_start.count(),
                                           script.midnight->is_local ? "local time" : "UTC")});
  }
  if (attempt.recipe.short_io_seed) {
    all.push_back(
        {"short-io", "reads and writes moved only a part of their bytes, where Linux may do so"});
  }
  return all;
}

}  // namespace drec::hunting
