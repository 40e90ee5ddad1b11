#include "workflows/report/diagnosis.h"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <set>

#include "base/text.h"

namespace drec::reporting {
namespace {

struct Finding {
  std::string cause;
  std::string summary;
};

// What follows the last `mark` on its line.
std::optional<std::string_view> line_after(std::string_view text, std::string_view mark) {
  const std::size_t start = text.rfind(mark);
  if (start == std::string_view::npos) return std::nullopt;
  text.remove_prefix(start + mark.size());
  return text.substr(0, text.find('\n'));
}

std::string explain_fault(const TakenSignal& taken) {
  constexpr std::uint64_t kNeverMapped = 0x10000;  // The usual vm.mmap_min_addr.
  const item::Signal& fault = taken.signal;
  const std::uint64_t address = fault.address.value();
  if (fault.origin != item::Signal::Origin::kFault) return "a signal that was sent";
  switch (fault.number) {
    case SIGSEGV:
      if (fault.code == SI_KERNEL)
        return "wild pointer, misaligned vector or privileged instruction";
      if (fault.address == taken.registers.ip()) {
        return address == 0 ? "jump through a null pointer"
                            : fmt::format("jump to {:#x}, where there is no code", address);
      }
      return fmt::format("{} at {:#x}",
                         address < kNeverMapped      ? "null pointer dereference"
                         : fault.code == SEGV_MAPERR ? "access to unmapped memory"
                                                     : "forbidden access to memory",
                         address);
    case SIGBUS:
      return fmt::format("bus error at {:#x}", address);
    case SIGFPE:
      return fault.code == FPE_INTDIV ? "integer division by zero, or its overflow"
                                      : "arithmetic error";
    case SIGILL:
      return "illegal instruction";
    default:
      return "trap";
  }
}

Finding explain_crash(const Snapshot& snapshot, const Report& report) {
  const int number = snapshot.crash->signal.number;
  if (number == SIGABRT) return {"abort", explain_abort(report.output)};
  if (snapshot.is_stack_overflow) return {"stack overflow", "stack overflow (SIGSEGV)"};
  return {"crash", fmt::format("{} ({})", explain_fault(*snapshot.crash), signal_name(number))};
}

const ThreadReport* find_thread(const Report& report, int tid) {
  const auto found = std::ranges::find(report.threads, tid, &ThreadReport::tid);
  return found == report.threads.end() ? nullptr : &*found;
}

// A thread in a deadlock; or the one that the main thread waits for in the end; or a busy one.
int find_stuck_thread(const Report& report) {
  const ThreadReport* thread = &report.threads.front();
  const int pid = thread->pid;
  for (const std::vector<int>& circle : report.deadlocks) {
    for (const int tid : circle) {
      if (find_thread(report, tid)->pid == pid) return tid;
    }
  }
  for (std::set<int> seen;
       thread->wait && thread->wait->on.size() == 1 && seen.insert(thread->tid).second;) {
    const ThreadReport* next = find_thread(report, thread->wait->on.front());
    if (next == nullptr || next->pid != pid) break;
    thread = next;
  }
  const auto is_busy = [&](const ThreadReport& other) {
    return other.pid == pid && other.wait && other.wait->kind == "computing";
  };
  const auto busy = std::ranges::find_if(report.threads, is_busy);
  return thread != &report.threads.front() || busy == report.threads.end() ? thread->tid
                                                                           : busy->tid;
}

Finding explain_ending(const Evidence& evidence, const Report& report) {
  const ProcessHistory& process = evidence.process;
  const int signal = process.fatal_signal();
  std::string doing;
  if (!report.threads.empty() && report.threads.front().wait) {
    doing = fmt::format(": thread {} {}", report.threads.front().tid,
                        report.threads.front().wait->text);
  }
  if (process.was_cut_short() && !report.deadlocks.empty()) {
    const std::size_t count = report.deadlocks.front().size();
    return {"deadlock",
            count == 1 ? "deadlock" + doing : fmt::format("deadlock of {} threads", count)};
  }
  if (!process.info.ending) return {"unknown", "the log ends before the process does"};
  if (signal == 0) return {"exit", fmt::format("exit with status {}", process.exit_status())};
  if (signal == SIGKILL && evidence.survey.has_timed_out()) return {"hang", "hang" + doing};
  const char* cause = signal == SIGABRT ? "abort" : is_crash_signal(signal) ? "crash" : "killed";
  return {cause, fmt::format("killed by {}{}", signal_name(signal), doing)};
}

}  // namespace

std::string explain_abort(std::string_view output) {
  if (auto type = line_after(output, "terminate called after throwing an instance of '")) {
    const std::optional<std::string_view> what = line_after(output, "  what():  ");
    return fmt::format("uncaught exception {}{}{}", type->substr(0, type->rfind('\'')),
                       what ? ": " : "", what.value_or(""));
  }
  if (auto what = line_after(output, "due to uncaught exception of type ")) {
    return fmt::format("uncaught exception {}", *what);
  }
  if (auto condition = line_after(output, ": Assertion `")) {
    return fmt::format("assertion failed: {}", condition->substr(0, condition->rfind("' failed")));
  }
  if (auto condition = line_after(output, "Assertion failed: ")) {
    return fmt::format("assertion failed: {}", condition->substr(0, condition->rfind(" (")));
  }
  return "abort (SIGABRT)";
}

void diagnose(const Evidence& evidence, Report& report) {
  const Snapshot* snapshot = evidence.snapshot;
  if (snapshot != nullptr && !snapshot->threads.empty()) {
    const int tid = snapshot->acting_thread ? *snapshot->acting_thread : find_stuck_thread(report);
    const auto failed = std::ranges::find(report.threads, tid, &ThreadReport::tid);
    if (failed != report.threads.end()) std::rotate(report.threads.begin(), failed, failed + 1);
    const ThreadReport& thread = report.threads.front();
    report.location = snapshot->allocation;
    if (!report.location && thread.own_frame) report.location = thread.stack[*thread.own_frame];
  }

  const bool has_crashed = snapshot != nullptr && snapshot->crash;
  if (has_crashed) {
    const item::Signal& signal = snapshot->crash->signal;
    report.signal = signal.number;
    if (signal.origin == item::Signal::Origin::kFault && signal.code != SI_KERNEL) {
      report.fault_address = signal.address.value();
    }
  } else if (evidence.process.fatal_signal() != 0 && !evidence.survey.has_timed_out()) {
    report.signal = evidence.process.fatal_signal();
  }

  Finding finding = evidence.sanitizer != nullptr ? Finding{"sanitizer", evidence.sanitizer->title}
                    : has_crashed                 ? explain_crash(*snapshot, report)
                                                  : explain_ending(evidence, report);
  report.cause = std::move(finding.cause);
  report.summary = std::move(finding.summary);
}

}  // namespace drec::reporting
