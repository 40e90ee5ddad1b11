#include "workflows/report/waits.h"

#include <fmt/format.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <algorithm>

#include "syscalls/describe.h"
#include "workflows/report/x86_64/futex_waits.h"

namespace drec::reporting {
namespace {

using Processes = std::vector<const ProcessHistory*>;

// "process 12 (make)", "processes 12 (cc), 13 (cc) and 2 more".
std::string name_processes(const Processes& processes) {
  constexpr std::size_t kMostNamed = 4;
  std::string text = processes.size() == 1 ? "process " : "processes ";
  for (std::size_t i = 0; i < std::min(processes.size(), kMostNamed); ++i) {
    const ProcessInfo& info = processes[i]->info;
    const std::filesystem::path program = info.command.empty() ? "?" : info.command.front();
    text += fmt::format("{}{} ({})", i == 0 ? "" : ", ", info.pid, program.filename().native());
  }
  if (processes.size() <= kMostNamed) return text;
  return text + fmt::format(" and {} more", processes.size() - kMostNamed);
}

ExplainedWait waiting_on(std::string kind, std::string text, const Processes& processes) {
  ExplainedWait explained{{std::move(kind), std::move(text)}};
  for (const ProcessHistory* process : processes) explained.wait.on.push_back(process->info.pid);
  if (processes.size() == 1 && processes.front()->info.threads == 1) {
    explained.only_waker = processes.front()->info.pid;
  }
  return explained;
}

ExplainedWait explain_child_wait(const StoppedProcess& process, const Call& call) {
  const bool is_waitid = call.number == SYS_waitid;
  const int pid =
      is_waitid && call.args[0] != P_PID ? 0 : static_cast<int>(call.args[is_waitid ? 1 : 0]);
  Processes children;
  for (const ProcessIndex index : process.history.children) {
    const ProcessHistory& child = process.survey.processes[index];
    const bool is_there = !child.reaping || (child.was_cut_short() && child.reaping->is_late);
    if (is_there && child.end && (pid <= 0 || pid == child.info.pid)) children.push_back(&child);
  }
  return waiting_on("child",
                    children.empty()
                        ? "waits for a child"
                        : fmt::format("waits for the end of {}", name_processes(children)),
                    children);
}

ExplainedWait explain_pipe_wait(const StoppedProcess& process, const Call& call, PipeEnd end) {
  Processes holders;
  for (const ProcessHistory& other : process.survey.processes) {
    if (other.was_cut_short() && other.pipes.holds(end.other())) holders.push_back(&other);
  }
  std::string text = fmt::format("waits to {} pipe (descriptor {})",
                                 end.writes ? "write to a full" : "read from an empty",
                                 static_cast<int>(call.args[0]));
  if (!holders.empty()) {
    text += fmt::format(", whose other end is open in {}", name_processes(holders));
  }
  ExplainedWait explained = waiting_on("pipe", std::move(text), holders);
  // An end that it forgot to close is of no use to a process that has only this thread.
  if (holders.size() == 2 && process.history.info.threads == 1 &&
      std::erase(holders, &process.history) == 1) {
    explained.only_waker = waiting_on("", "", holders).only_waker;
  }
  return explained;
}

}  // namespace

ExplainedWait explain_wait(const StoppedProcess& process, const ThreadReport& thread,
                           const Call& call) {
  switch (call.number) {
    case SYS_futex:
      return explain_futex_wait(process, thread, call);
    case SYS_wait4:
    case SYS_waitid:
      return explain_child_wait(process, call);
    case SYS_read:
    case SYS_readv:
    case SYS_write:
    case SYS_writev:
      if (const std::optional<PipeEnd> end = process.history.pipes.at(call.args[0])) {
        return explain_pipe_wait(process, call, *end);
      }
      return {{"call", fmt::format("waits in {}() on descriptor {}", call_name(call.number),
                                   static_cast<int>(call.args[0]))}};
    case SYS_nanosleep:
    case SYS_clock_nanosleep:
      return {{"sleep", "sleeps"}};
    case SYS_pause:
    case SYS_rt_sigsuspend:
    case SYS_rt_sigtimedwait:
      return {{"signal", "waits for a signal"}};
    default:
      return {{"call", "waits in " + describe_call(call, {})}};
  }
}

}  // namespace drec::reporting
