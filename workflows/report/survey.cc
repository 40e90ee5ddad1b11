#include "workflows/report/survey.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstddef>
#include <cstring>

#include "base/error.h"
#include "base/overloaded.h"
#include "logformat/log_reader.h"
#include "logformat/process_tree.h"

namespace drec::reporting {
namespace {

std::optional<int> child_collected_by(const DecodedCall& call) {
  const std::int64_t result = call.outcome.result;
  if (call.head.call.number == SYS_wait4 && result > 0) return static_cast<int>(result);
  constexpr std::size_t kPlace = offsetof(siginfo_t, si_pid);
  int pid = 0;
  if (call.head.call.number != SYS_waitid || result != 0 || call.writes.empty() ||
      call.writes[0].range.size < kPlace + sizeof pid) {
    return std::nullopt;
  }
  std::memcpy(&pid, call.writes[0].bytes + kPlace, sizeof pid);
  return pid;
}

void note_crash_signal(ProcessHistory& process, const item::Signal& signal, std::uint64_t event) {
  std::optional<ProcessHistory::CrashSignal>& crash = process.crash_signal;
  const bool is_raised_again = crash && signal.origin != item::Signal::Origin::kFault &&
                               crash->signal.number == signal.number;
  if (crash && (crash->open_handlers > 0 || is_raised_again)) {
    ++crash->open_handlers;
  } else if (is_crash_signal(signal.number)) {
    crash = {signal, event, 1};
  }
}

class Surveyor {
 public:
  Result<> follow(const StreamItem& next) {
    Stream& stream = streams_[next.stream];
    // The tree forgets a process that leaves, and learns of one that comes, by this very item.
    if (const auto* exit = std::get_if<item::Exit>(&next.item)) leave(next.stream, exit->pid, 1);
    if (const auto* exec = std::get_if<item::LeaveByExec>(&next.item)) {
      leave(next.stream, exec->pid, 0);
    }
    DREC_TRY(tree_.follow(next.stream, next.item));
    adopt_new_processes();
    if (const auto* program = std::get_if<item::StartProgram>(&next.item)) {
      arrive(next.stream, program->pid, program->tid, /*by_exec=*/true);
    } else if (const auto* task = std::get_if<item::StartTask>(&next.item)) {
      if (task->pid == task->tid) arrive(next.stream, task->pid, task->tid, /*by_exec=*/false);
      if (const auto index = tree_.find(next.stream, task->pid); index && task->pid != task->tid) {
        processes_[*index].threads.push_back(task->tid);
      }
    } else if (const auto* turn = std::get_if<item::Switch>(&next.item)) {
      stream.process = tree_.find(next.stream, turn->pid);
      stream.thread = turn->tid;
    } else if (stream.process) {
      follow_thread(*stream.process, stream.thread, next);
    }
    ++stream.items;
    stream.events += count_events(next.item);
    return {};
  }

  std::vector<ProcessHistory> finish() && {
    for (ProcessIndex index = 0; index < processes_.size(); ++index) {
      ProcessHistory& process = processes_[index];
      process.info = tree_.so_far()[index];
      if (const std::optional<StreamId> home = notes_[index].home) {
        process.end = {*home, streams_[*home].items};
        process.last_event = streams_[*home].events;
      }
      if (process.fatal_signal() == SIGKILL) process.open_calls.merge(notes_[index].just_woken);
      if (process.info.ending && process.fatal_signal() == 0) process.pipes = {};
    }
    for (ProcessIndex index = 0; index < processes_.size(); ++index) match_reapings(index);
    return std::move(processes_);
  }

 private:
  struct Stream {
    std::uint64_t items = 0;
    std::uint64_t events = 0;
    std::optional<ProcessIndex> process;  // Of the thread that has the turn.
    RecordedTid thread{};
  };
  struct Collection {
    int pid = 0;
    std::size_t children_made = 0;
  };
  struct Notes {
    std::optional<StreamId> home;
    std::vector<Collection> collections;
    // A time-out kills one process after another, and the first death may still end such a call.
    std::map<RecordedTid, Call> just_woken;
  };

  void adopt_new_processes() {
    for (ProcessIndex index = processes_.size(); index < tree_.so_far().size(); ++index) {
      processes_.emplace_back();
      notes_.emplace_back();
      if (const std::optional<ProcessIndex> parent = tree_.so_far()[index].parent) {
        processes_[*parent].children.push_back(index);
        processes_[index].pipes = processes_[*parent].pipes;
        processes_[index].parents_command = tree_.so_far()[*parent].command;
      }
    }
  }

  void arrive(StreamId id, RecordedTid pid, RecordedTid tid, bool by_exec) {
    const std::optional<ProcessIndex> index = tree_.find(id, pid);
    if (!index) return;
    notes_[*index].home = id;
    processes_[*index].threads = {tid};
    if (by_exec) {
      ProcessHistory& process = processes_[*index];
      process.pipes.follow_exec();
      process.open_calls.clear();
      process.ending_thread.reset();
      process.crash_signal.reset();
      process.is_in_fault = false;
    }
    Stream& stream = streams_[id];
    if (stream.process) return;
    stream.process = index;
    stream.thread = tid;
  }

  void leave(StreamId id, RecordedTid pid, std::uint64_t events) {
    const std::optional<ProcessIndex> index = tree_.find(id, pid);
    if (!index) return;
    notes_[*index].home.reset();
    processes_[*index].end = {id, streams_[id].items};
    processes_[*index].last_event = streams_[id].events + events;
  }

  void follow_thread(ProcessIndex index, RecordedTid thread, const StreamItem& next) {
    ProcessHistory& process = processes_[index];
    const auto runs_on = [&] {
      process.open_calls.erase(thread);
      notes_[index].just_woken.erase(thread);
    };
    std::visit(
        Overloaded{
            [&](const item::Calls& calls) {
              const std::optional<Call> last = follow_calls(index, thread, calls, next.first_event);
              if (last && last->number == SYS_restart_syscall) return;
              runs_on();
              if (last) {
                process.open_calls[thread] = *last;
              } else if (may_be_woken_by_death()) {
                notes_[index].just_woken[thread] = call_.head.call;
              }
            },
            [&](const item::EnterCall& entry) {
              RecordReader reader{entry.record.data(), entry.record.data() + entry.record.size()};
              const Call call = reader.head().call;
              if (call.number != SYS_restart_syscall) process.open_calls[thread] = call;
            },
            [&](const item::Signal& signal) {
              process.ending_thread = thread;
              note_crash_signal(process, signal, next.first_event);
              if (signal.origin != item::Signal::Origin::kFault) return;
              process.is_in_fault = true;
              runs_on();
            },
            [&](const item::Position&) { runs_on(); },
            [&](const item::Instruction&) { runs_on(); },
            [&](const item::EndTask& end) { process.open_calls.erase(end.tid); },
            [](const auto&) {},
        },
        next.item);
  }

  // Gives the last call, if it was interrupted. A malformed record is the replay's to report.
  std::optional<Call> follow_calls(ProcessIndex index, RecordedTid thread, const item::Calls& calls,
                                   std::uint64_t event) {
    ProcessHistory& process = processes_[index];
    RecordReader reader{calls.records.data(), calls.records.data() + calls.records.size()};
    for (std::uint32_t done = 0; done < calls.count && decode_call(reader, call_); ++done) {
      const Call& call = call_.head.call;
      process.pipes.follow(call_, event + done);
      if (const std::optional<int> pid = child_collected_by(call_)) {
        notes_[index].collections.push_back({*pid, process.children.size()});
      } else if (call.number == SYS_exit_group) {
        process.ending_thread = thread;
      } else if (call.number == SYS_futex && call_.outcome.result == -EDEADLK) {
        process.refused_locks[thread] = GuestAddress{call.args[0]};
      } else if (call.number == SYS_rt_sigreturn) {
        process.is_in_fault = false;
        if (process.crash_signal && process.crash_signal->open_handlers > 0) {
          --process.crash_signal->open_handlers;
        }
      } else if (call.number == SYS_write || call.number == SYS_writev) {
        process.has_complained |= call.args[0] == STDERR_FILENO;
      }
    }
    const bool is_open = is_restart(call_.outcome.result) || call_.outcome.result == -EINTR;
    return is_open ? std::optional{call_.head.call} : std::nullopt;
  }

  bool may_be_woken_by_death() const {
    const std::uint32_t number = call_.head.call.number;
    return child_collected_by(call_) || (number == SYS_read && call_.outcome.result == 0) ||
           call_.outcome.result == -EPIPE;
  }

  // Only now: a parent's stream may be read to its end before its child's tells the pid.
  void match_reapings(ProcessIndex parent) {
    const std::vector<ProcessIndex>& children = processes_[parent].children;
    std::map<int, ProcessIndex> latest;
    std::size_t known = 0;
    std::size_t order = 0;
    for (const Collection& collection : notes_[parent].collections) {
      for (; known < collection.children_made; ++known) {
        latest[processes_[children[known]].info.pid] = children[known];
      }
      if (const auto child = latest.find(collection.pid); child != latest.end()) {
        processes_[child->second].reaping = {order++, known == children.size()};
      }
    }
  }

  logformat::ProcessTree tree_;
  std::map<StreamId, Stream> streams_;
  std::vector<ProcessHistory> processes_;
  std::vector<Notes> notes_;
  DecodedCall call_;  // The last one.
};

}  // namespace

bool is_crash_signal(int number) {
  return number == SIGSEGV || number == SIGBUS || number == SIGFPE || number == SIGILL ||
         number == SIGTRAP || number == SIGSYS || number == SIGABRT;
}

int ProcessHistory::fatal_signal() const {
  return info.ending && info.ending->kind == Ending::Kind::kKilled ? info.ending->code : 0;
}

bool ProcessHistory::was_cut_short() const {
  if (!info.ending) return end.has_value();
  const int signal = fatal_signal();
  return signal != 0 && signal != SIGPIPE && !is_crash_signal(signal);
}

Result<Survey> survey_log(const std::filesystem::path& log) {
  const std::unique_ptr<LogReader> reader = DREC_TRY(LogReader::open(log));
  Surveyor surveyor;
  while (const std::optional<StreamItem> next = DREC_TRY(reader->next())) {
    DREC_TRY(surveyor.follow(*next));
  }
  Survey survey{std::move(surveyor).finish(), reader->ending(), DREC_TRY(reader->truncation())};
  if (!survey.processes.empty()) return survey;
  return make_error(ErrorKind::kBadLog, "the log ends before its program starts{}{}",
                    survey.truncation.empty() ? "" : ": ", survey.truncation);
}

}  // namespace drec::reporting
