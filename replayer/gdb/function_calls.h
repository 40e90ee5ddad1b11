// Functions that gdb calls, as for `print strlen(s)`. They run in an excursion, and what gdb writes
// to make them is all that it may write.
//
// The protocol has no request for a call. gdb begins one by writing a breakpoint instruction below
// the stack, as the place to return to. It then pushes arguments, sets registers and resumes. At
// the end it restores the thread's siginfo, and then the registers. An argument may need a call of
// its own, as a string needs malloc.
#pragma once

#include <optional>
#include <vector>

#include "replayer/gdb/call_results.h"
#include "replayer/gdb/requests.h"
#include "replayer/gdb/x86_64/register_file.h"
#include "replayer/timeline/timeline.h"

namespace drec::gdb {

Result<RegisterFile> read_register_file(Timeline& timeline, RecordedTid thread);

class FunctionCalls {
 public:
  explicit FunctionCalls(Timeline& timeline) : timeline_(timeline), results_(timeline) {}

  Result<Bytes> read_memory(Range range);

  // False if the write is refused. One that changes nothing never is.
  Result<bool> write_memory(RecordedTid thread, GuestAddress address, ByteView bytes);
  Result<bool> write_register(RecordedTid thread, std::uint64_t number, ByteView bytes);

  // Whether a resume now means a called function, and not the replay.
  bool is_ready_to_run();
  RecordedTid thread() const { return thread_; }
  bool has_faulted() const {
    return !calls_.empty() && calls_.back().stage == Call::Stage::kFaulted;
  }
  Result<Halt> run(bool step);
  // gdb has restored the siginfo.
  Result<> finish();

  // A result that lies in memory keeps the excursion, for gdb has yet to read it.
  Result<> forget_results();
  // True if gdb has lost a call in whose frames it believes to stand.
  Result<bool> abandon();

 private:
  struct Call {
    enum class Stage { kPreparing, kReady, kRunning, kFaulted, kReturned };
    Stage stage = Stage::kPreparing;
    GuestAddress return_address;
    GuestAddress stack_top;  // Of the caller.
    std::uint64_t first_argument = 0;
  };

  Result<> begin(RecordedTid thread, const Call& call);
  bool may_write(Range range) const;
  void drop_unmade_calls();

  Timeline& timeline_;
  CallResults results_;
  RecordedTid thread_{};
  RegisterFile registers_before_;
  std::vector<Call> calls_;  // Outermost first.
  Range allocation_;         // What the last call returned, if that was to malloc.
  bool holds_results_ = false;
};

}  // namespace drec::gdb
