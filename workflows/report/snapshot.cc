#include "workflows/report/snapshot.h"

#include <set>

#include "workflows/report/own_code.h"
#include "workflows/report/waits.h"

namespace drec::reporting {
namespace {

void find_crash(const StoppedProcess& process, const Circumstances& now, Snapshot& snapshot) {
  const ProcessHistory& history = process.history;
  const bool is_dying =
      now.is_end && (!history.info.ending || is_crash_signal(history.fatal_signal()));
  const bool has_succeeded = history.info.ending && history.exit_status() == 0;
  for (const auto& [tid, signals] : now.signals) {
    const auto thread = process.threads.find(tid);
    // Some language runtimes park their threads in a handler of SIGSEGV.
    if (thread == process.threads.end() || (has_succeeded && tid != now.acting_thread)) continue;
    const TakenSignal* taken = find_unresolved(process, thread->second, signals, is_dying);
    if (taken == nullptr || (snapshot.crash && snapshot.crash->event < taken->event)) continue;
    snapshot.crash = *taken;
    snapshot.acting_thread = raw(tid);
  }
  snapshot.is_stack_overflow = snapshot.crash && is_stack_overflow(process, *snapshot.crash);
}

std::optional<StackFrame> own_frame_among(const StoppedProcess& process,
                                          std::span<const GuestAddress> calls) {
  std::vector<StackFrame> stack;
  for (const GuestAddress call : calls) {
    const Site& site = process.modules.site_at(process.files, call);
    stack.insert(stack.end(), site.frames.begin(), site.frames.end());
  }
  const std::optional<std::size_t> own = find_own_frame(stack);
  return own ? std::optional{stack[*own]} : std::nullopt;
}

// In the order of their starts. An id may have been used before.
std::vector<RecordedTid> living_threads(const StoppedProcess& process) {
  std::vector<RecordedTid> living;
  std::set<RecordedTid> seen;
  for (const RecordedTid tid : process.history.threads) {
    if (process.threads.contains(tid) && seen.insert(tid).second) living.push_back(tid);
  }
  return living;
}

}  // namespace

Snapshot take_snapshot(const StoppedProcess& process, const Circumstances& circumstances) {
  Snapshot snapshot;
  if (circumstances.acting_thread) snapshot.acting_thread = raw(*circumstances.acting_thread);
  find_crash(process, circumstances, snapshot);
  snapshot.allocation = own_frame_among(process, circumstances.allocation);
  // Where a log is cut off, a thread may well have gone into a call that it lacks.
  const bool knows_all_calls = process.history.info.ending.has_value();

  for (const RecordedTid tid : living_threads(process)) {
    const Registers& registers = process.threads.at(tid);
    ThreadReport& thread = snapshot.threads.emplace_back();
    thread.pid = process.history.info.pid;
    thread.tid = raw(tid);
    const bool has_crashed = snapshot.crash && snapshot.acting_thread == thread.tid;
    take_stack(process, has_crashed ? snapshot.crash->registers : registers, thread);
    if (has_crashed) continue;
    if (const auto call = circumstances.open_calls.find(tid);
        call != circumstances.open_calls.end()) {
      ExplainedWait explained = explain_wait(process, thread, call->second);
      thread.wait = std::move(explained.wait);
      if (explained.only_waker) snapshot.only_wakers[thread.tid] = *explained.only_waker;
    } else if (knows_all_calls && snapshot.acting_thread != thread.tid &&
               (process.history.was_cut_short() || process.threads.size() > 1)) {
      thread.wait = {"computing", "is computing"};
    }
  }
  return snapshot;
}

}  // namespace drec::reporting
