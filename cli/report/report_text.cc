#include "cli/report/report_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <span>

#include "cli/printing/text.h"
#include "cli/report/folded_stack.h"

namespace drec::cli {
namespace {

constexpr std::size_t kMostListed = 8;
constexpr std::size_t kLongestCommand = 120;
constexpr std::size_t kLongestOutputLine = 400;

std::string shortened(std::string_view text, std::size_t most) {
  return text.size() <= most ? std::string{text} : fmt::format("{}...", text.substr(0, most));
}

std::string describe_fate(const std::optional<Ending>& ending) {
  if (!ending) return "outlives the log";
  if (ending->kind == Ending::Kind::kKilled) return "killed by " + describe_signal(ending->code);
  return fmt::format("exited with status {}", ending->code);
}

std::string describe_process(const ProcessInfo& process) {
  return fmt::format("{} ({})", process.pid,
                     shortened(describe_command(process.command), kLongestCommand));
}

std::string own_place(const ThreadReport& thread) {
  return describe_frame(thread.stack.at(thread.own_frame.value_or(0)));
}

class ReportText {
 public:
  explicit ReportText(const Report& report) : report_(report) {
    for (const ThreadReport& thread : report.threads) threads_.emplace(thread.tid, &thread);
    add_headline();
    add_processes();
    add_deadlocks();
    add_output();
    add_threads();
    add_events();
  }

  std::string take() && { return std::move(text_); }

 private:
  template <typename... Args>
  void line(fmt::format_string<Args...> format, Args&&... args) {
    text_ += harmless(fmt::format(format, std::forward<Args>(args)...)) + '\n';
  }

  void add_headline() {
    line("{}{}", report_.summary,
         report_.location ? ", in " + describe_frame(*report_.location) : "");
    if (report_.ending) line("  {}", describe_ending(*report_.ending));
    if (!report_.threads.empty()) return;
    line("  there are no stacks, since the replay {}",
         report_.divergence ? "diverged" : "ends earlier");
  }

  void add_processes() {
    const ProcessInfo& process = report_.lineage.back();
    const bool has_timed_out = report_.cause == "hang" || report_.cause == "deadlock";
    line("  process {}{}", describe_process(process),
         report_.lineage.size() > 1 && !has_timed_out ? ", " + describe_fate(process.ending) : "");
    const std::size_t ancestors = report_.lineage.size() - 1;
    for (std::size_t up = 1; up <= std::min(ancestors, kMostListed); ++up) {
      line("    started by {}", describe_process(report_.lineage[ancestors - up]));
    }
    if (ancestors > kMostListed) line("    and {} more", ancestors - kMostListed);
    add_others("also crashed", report_.other_crashes, /*with_fate=*/true);
    add_others("also running", report_.also_stuck, /*with_fate=*/false);
  }

  void add_others(std::string_view title, std::span<const ProcessInfo> processes, bool with_fate) {
    for (const ProcessInfo& other : processes.first(std::min(processes.size(), kMostListed))) {
      line("  {}: {}{}", title, describe_process(other),
           with_fate ? ", " + describe_fate(other.ending) : "");
    }
    if (processes.size() > kMostListed) {
      line("  {}: {} more, which --json lists", title, processes.size() - kMostListed);
    }
  }

  void add_deadlocks() {
    for (const std::vector<int>& circle : report_.deadlocks) {
      text_ += "\ndeadlock:\n";
      for (const int tid : circle) {
        const ThreadReport& thread = *threads_.at(tid);
        line("  thread {} {}", tid, thread.wait ? thread.wait->text : "waits");
        line("    in {}", own_place(thread));
      }
    }
  }

  void add_output() {
    if (report_.output.empty()) return;
    text_ += report_.cause == "sanitizer" ? "\nthe sanitizer's report:\n" : "\nlast output:\n";
    for (std::string_view rest = report_.output; !rest.empty();) {
      std::string printed = shortened(rest.substr(0, rest.find('\n')), kLongestOutputLine);
      std::ranges::replace(printed, '\t', ' ');
      line("  |{}{}", printed.empty() ? "" : " ", printed);
      rest.remove_prefix(std::min(rest.find('\n'), rest.size() - 1) + 1);
    }
  }

  // Threads that do the same in the same place are shown once.
  void add_threads() {
    struct Group {
      std::string heading;
      std::vector<std::string> frames;
      auto operator<=>(const Group&) const = default;
    };
    std::map<Group, std::vector<int>> members;
    std::vector<const decltype(members)::value_type*> in_order;
    for (const ThreadReport& thread : report_.threads) {
      const auto [group, is_new] = members.try_emplace({heading_of(thread), fold_stack(thread)});
      if (is_new) in_order.push_back(&*group);
      group->second.push_back(thread.tid);
    }
    for (const auto* entry : in_order) {
      const auto& [group, tids] = *entry;
      text_ += '\n';
      line("thread {}{}:", tids.front(), group.heading);
      for (const std::string& frame : group.frames) line("  {}", frame);
      if (tids.size() > 1) line("  the same in {}", list_threads(std::span{tids}.subspan(1)));
    }
  }

  std::string heading_of(const ThreadReport& thread) const {
    std::string heading;
    if (thread.pid != report_.lineage.back().pid)
      heading = fmt::format(" of process {}", thread.pid);
    if (thread.wait) return heading + " " + thread.wait->text;
    if (&thread != &report_.threads.front() || report_.cause == "unknown") return heading;
    if (report_.cause == "sanitizer") return " as the sanitizer reports";
    return report_.signal ? " got " + describe_signal(*report_.signal) : " exits";
  }

  static std::string list_threads(std::span<const int> tids) {
    std::string list = tids.size() == 1 ? "thread" : fmt::format("{} more threads:", tids.size());
    for (const int tid : tids.first(std::min(tids.size(), kMostListed)))
      list += fmt::format(" {}", tid);
    return tids.size() > kMostListed ? list + " ..." : list;
  }

  void add_events() {
    if (!report_.last_events.empty()) text_ += "\nlast events:\n";
    for (const Event& event : report_.last_events) line("{}", describe_event(event));
  }

  const Report& report_;
  std::map<int, const ThreadReport*> threads_;
  std::string text_;
};

}  // namespace

std::string describe_report(const Report& report) { return ReportText{report}.take(); }

}  // namespace drec::cli
