// Moving the replay as gdb asks, and telling gdb in a way that it can follow.
#pragma once

#include <bitset>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>

#include "drec/debug.h"
#include "replayer/gdb/breakpoints.h"
#include "replayer/gdb/dialect.h"
#include "replayer/gdb/file_names.h"
#include "replayer/gdb/function_calls.h"
#include "replayer/gdb/modules.h"
#include "replayer/gdb/requests.h"
#include "replayer/gdb/signal_numbers.h"
#include "replayer/timeline/timeline.h"

namespace drec::gdb {

struct Stop {
  enum class Kind {
    kSignal,  // Steps, breakpoints and watchpoints too.
    kEdgeOfHistory,
    kExec,       // gdb takes note of these two,
    kLibraries,  // and resumes.
  };
  Kind kind = Kind::kSignal;
  RecordedTid thread{};
  GdbSignal signal = GdbSignal::kTrap;
  std::string reason{};                    // As in a stop reply: "swbreak:;".
  std::string explanation{};               // For the user.
  std::optional<GuestAddress> shown_ip{};  // Of a thread that is gone.
};

class Execution {
 public:
  Execution(Timeline& timeline, Modules& modules, FileNames& names, const Dialect& dialect);

  Breakpoints& breakpoints() { return breakpoints_; }
  FunctionCalls& calls() { return calls_; }
  void pass_signals(const request::PassSignals& request);

  // A step names its thread.
  Result<Stop> resume(const request::Resume& request);
  // Gives what the user should know. gdb is not told until it next resumes: if
  // that is a step, then telling it is all that happens.
  Result<std::string> jump(DebugOptions::Place place);
  // To the start of the current program.
  Result<> restart();

  // gdb is about to look at everything anew.
  Stop introduce();
  bool has_jumped() const { return has_jumped_; }
  void note_libraries_told() { told_libraries_ = modules_.link_map(); }
  void note_thread_checked(RecordedTid thread) { awaited_ = thread; }
  // gdb asks whether a thread is alive as it returns to stepping it.
  std::optional<RecordedTid> thread_returned_to() const {
    return has_user_looked_ ? std::nullopt : awaited_;
  }
  // gdb asks for the list whenever it shows a stop.
  void note_threads_listed() { has_user_looked_ = true; }
  // The signal for which the replay has stopped, if it has.
  const std::optional<halt::Signal>& signal() const { return signal_; }

 private:
  bool is_passed(const halt::Signal& signal) const;
  Result<> leave_present();
  Result<Stop> next_stop(const request::Resume& request);
  Result<Halt> run(const request::Resume& request);
  Result<bool> is_worth_a_stop(const Halt& halt, const request::Resume& request);
  Result<Stop> stop_for(const Halt& halt, const request::Resume& request);
  Result<> move(const request::Resume& request);
  void catch_up(const request::Resume& request);
  void owe_changed_libraries();
  Result<> owe_awaited_hit();
  Result<Stop> end_of_lone_step(RecordedTid thread, GuestAddress origin);
  Stop pay();

  Timeline& timeline_;
  Modules& modules_;
  FileNames& names_;
  const Dialect& dialect_;
  Breakpoints breakpoints_;
  FunctionCalls calls_;
  std::bitset<64> passed_signals_;
  std::optional<halt::Signal> signal_;

  // What gdb believes, and the stops that will bring it up to date: one for each resume.
  std::uint32_t told_execs_ = 0;
  std::vector<LinkMapEntry> told_libraries_;
  bool has_jumped_ = false;
  std::deque<Stop> owed_;
  // gdb takes a signal to have come before its step, and would make another. So one that came after
  // is kept for the next.
  std::optional<Stop> signal_for_next_step_;
  // Both since the last stop.
  std::optional<RecordedTid> awaited_;
  bool has_user_looked_ = true;
};

}  // namespace drec::gdb
