#include "workflows/report/blame.h"

#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <span>
#include <tuple>

namespace drec::reporting {
namespace {

using namespace std::string_view_literals;

constexpr std::array kShells{"sh"sv, "bash"sv, "dash"sv, "ash"sv, "ksh"sv, "zsh"sv};
// They fail only because a child did, though with a status of their own.
constexpr std::array kRunners{"make"sv, "gmake"sv, "ninja"sv, "ctest"sv, "xargs"sv, "timeout"sv};
// Their status 1 is an answer, and seldom a failure.
constexpr std::array kQuestions{"grep"sv, "egrep"sv, "fgrep"sv, "pgrep"sv, "test"sv,
                                "["sv,    "cmp"sv,   "diff"sv,  "which"sv, "expr"sv};

bool is_one_of(const ProcessHistory& process, std::span<const std::string_view> programs) {
  if (process.info.command.empty()) return false;
  const std::string name = std::filesystem::path{process.info.command.front()}.filename();
  return std::ranges::find(programs, name) != programs.end();
}

// How likely a process that was cut short is the one that the others wait for.
enum class Suspicion { kWaitsForChild, kWaitsForData, kSleeps, kComputesOrLocks };

Suspicion suspicion_of(const Call& call) {
  if (call.number == SYS_wait4 || call.number == SYS_waitid) return Suspicion::kWaitsForChild;
  if (call.number == SYS_futex) return Suspicion::kComputesOrLocks;
  const bool sleeps = call.number == SYS_nanosleep || call.number == SYS_clock_nanosleep ||
                      call.number == SYS_pause;
  return sleeps ? Suspicion::kSleeps : Suspicion::kWaitsForData;
}

Suspicion suspicion_of(const ProcessHistory& process) {
  std::set<Suspicion> found;
  for (const auto& [thread, call] : process.open_calls) found.insert(suspicion_of(call));
  if (found.empty()) return Suspicion::kComputesOrLocks;
  // The idle threads of a test runner say nothing.
  return found.contains(Suspicion::kWaitsForChild) ? Suspicion::kWaitsForChild : *found.rbegin();
}

class Inquiry {
 public:
  Inquiry(const Survey& survey, const std::set<ProcessIndex>& sanitized)
      : survey_(survey),
        processes_(survey.processes),
        sanitized_(sanitized),
        origins_(processes_.size()) {
    // From the leaves up, since a chain of forks may be deeper than the stack.
    for (ProcessIndex index = processes_.size(); index-- > 0;) origins_[index] = origin_of(index);
  }

  bool has_crashed(ProcessIndex index) const {
    const ProcessHistory& process = processes_[index];
    if (is_crash_signal(process.fatal_signal())) return true;
    return process.exit_status() != 0 &&
           (sanitized_.contains(index) || (process.is_in_fault && !process.was_cut_short()));
  }

  // The culprit, and then the other processes of a hang.
  std::vector<ProcessIndex> suspects() const {
    const bool is_hang = survey_.has_timed_out() || !processes_.front().info.ending;
    const ProcessIndex origin = is_hang ? 0 : origins_.front();
    if (!is_hang && processes_[origin].exit_status() == 0 && !sanitized_.empty()) {
      return {*sanitized_.begin()};
    }
    if (!is_hang && (has_crashed(origin) || !processes_[origin].was_cut_short())) return {origin};
    std::vector<ProcessIndex> stuck = stuck_from(origin);
    if (stuck.empty()) stuck.push_back(origins_.front());
    return stuck;
  }

 private:
  ProcessIndex origin_of(ProcessIndex index) const {
    const ProcessHistory& process = processes_[index];
    std::vector<ProcessIndex> children = process.children;
    std::ranges::stable_sort(children, {}, [&](ProcessIndex child) {
      return processes_[child].reaping ? processes_[child].reaping->order : SIZE_MAX;
    });
    for (const ProcessIndex child : children) {
      const bool is_over_and_done = processes_[child].reaping && !is_late(child);
      if (has_crashed(origins_[child]) && !(has_crashed(index) && is_over_and_done)) {
        return origins_[child];
      }
    }
    if (has_crashed(index) || process.exit_status() == 0) return index;

    std::erase_if(children, [&](ProcessIndex child) { return !may_have_failed(process, child); });
    const auto likeliest = std::ranges::max_element(children, {}, [&](ProcessIndex child) {
      return std::tuple{!is_harmless(child), is_late(child),
                        processes_[child].exit_status() == process.exit_status(),
                        processes_[origins_[child]].has_complained};
    });
    return likeliest == children.end() ? index : origins_[*likeliest];
  }

  bool is_late(ProcessIndex child) const {
    return processes_[child].reaping && processes_[child].reaping->is_late;
  }

  bool is_harmless(ProcessIndex child) const {
    const ProcessHistory& origin = processes_[origins_[child]];
    return origin.fatal_signal() == SIGPIPE ||
           (origin.exit_status() == 1 && is_one_of(origin, kQuestions));
  }

  // Whether the parent may have failed because of this child.
  bool may_have_failed(const ProcessHistory& parent, ProcessIndex index) const {
    const ProcessHistory& child = processes_[index];
    if (!child.reaping || child.exit_status() == 0) return false;
    const bool is_passed_on = child.exit_status() == parent.exit_status();
    const bool is_runner = is_one_of(parent, kRunners);
    if (is_harmless(index)) {
      return is_late(index) && (is_runner || (is_passed_on && is_one_of(parent, kShells)));
    }
    if (is_passed_on || is_runner) return true;
    return is_late(index) && child.fatal_signal() == 0 && parent.fatal_signal() == 0;
  }

  // Among a process and its descendants.
  std::vector<ProcessIndex> stuck_from(ProcessIndex top) const {
    std::vector<std::optional<std::size_t>> depths(processes_.size());
    std::vector<ProcessIndex> stuck;
    depths[top] = 0;
    for (ProcessIndex index = top; index < processes_.size(); ++index) {
      if (!depths[index]) continue;
      for (const ProcessIndex child : processes_[index].children)
        depths[child] = *depths[index] + 1;
      const bool outlived_parent = !processes_[index].reaping || is_reaped_at_time_out(index);
      if (processes_[index].was_cut_short() && (index == top || outlived_parent)) {
        stuck.push_back(index);
      }
    }
    std::ranges::stable_sort(stuck, std::greater{}, [&](ProcessIndex index) {
      return std::pair{suspicion_of(processes_[index]), *depths[index]};
    });
    return stuck;
  }

  bool is_reaped_at_time_out(ProcessIndex index) const {
    const ProcessHistory& process = processes_[index];
    return survey_.has_timed_out() && is_late(index) && process.fatal_signal() == SIGKILL &&
           suspicion_of(processes_[process.info.parent.value_or(0)]) == Suspicion::kWaitsForChild;
  }

  const Survey& survey_;
  const std::vector<ProcessHistory>& processes_;
  const std::set<ProcessIndex>& sanitized_;
  std::vector<ProcessIndex> origins_;  // For each process, the one in which its failure began.
};

}  // namespace

Blame find_blame(const Survey& survey, const std::set<ProcessIndex>& sanitized,
                 std::optional<ProcessIndex> chosen) {
  const Inquiry inquiry{survey, sanitized};
  const std::vector<ProcessIndex> suspects = chosen ? std::vector{*chosen} : inquiry.suspects();
  Blame blame{suspects.front(), {suspects.begin() + 1, suspects.end()}};
  for (ProcessIndex index = 0; index < survey.processes.size(); ++index) {
    if (index != blame.culprit && inquiry.has_crashed(index)) blame.other_crashes.push_back(index);
  }
  return blame;
}

}  // namespace drec::reporting
