#include "replayer/gdb/function_calls.h"

#include <algorithm>

#include "base/error.h"
#include "replayer/gdb/x86_64/calling_convention.h"

namespace drec::gdb {
namespace {

constexpr std::uint64_t kMaxArgumentBytes = 1 << 20;

bool is_free_stack(Range range, GuestAddress stack_top) {
  const GuestAddress end = stack_top - kRedZone;
  return range.end() <= end && end - range.start <= kMaxArgumentBytes;
}

Result<> write_register_file(Timeline& timeline, RecordedTid thread, const RegisterFile& before,
                             const RegisterFile& after) {
  if (after.general != before.general) DREC_TRY(timeline.set_registers(thread, after.general));
  if (after.extended == before.extended) return {};
  return timeline.set_extended_registers(thread, after.extended);
}

}  // namespace

Result<RegisterFile> read_register_file(Timeline& timeline, RecordedTid thread) {
  const Registers general = DREC_TRY(timeline.registers(thread));
  return RegisterFile{general, DREC_TRY(timeline.extended_registers(thread))};
}

Result<> FunctionCalls::begin(RecordedTid thread, const Call& call) {
  if (thread != thread_) DREC_TRY(abandon());
  if (!timeline_.is_on_excursion()) {
    thread_ = thread;
    registers_before_ = DREC_TRY(read_register_file(timeline_, thread));
    DREC_TRY(timeline_.begin_excursion(thread));
  }
  calls_.push_back(call);
  return {};
}

bool FunctionCalls::may_write(Range range) const {
  return range == allocation_ || (!calls_.empty() && is_free_stack(range, calls_.back().stack_top));
}

Result<Bytes> FunctionCalls::read_memory(Range range) {
  if (!timeline_.is_on_excursion() || !calls_.empty()) return timeline_.read_memory(range);
  // Objects come back below the stack, and the frames above it are the replay's.
  const GuestAddress stack_top = registers_before_.general.sp();
  if (is_free_stack(range, stack_top)) {
    results_.add(range.start);
  } else if (range.end() > stack_top - kRedZone && range.start < stack_top + kMaxArgumentBytes) {
    return timeline_.read_memory_behind_excursion(range);
  }
  return results_.read(range);
}

Result<bool> FunctionCalls::write_memory(RecordedTid thread, GuestAddress address, ByteView bytes) {
  if (bytes.empty()) return true;  // That is how gdb tests for support.
  const Range range{address, bytes.size()};
  const GuestAddress stack_top = DREC_TRY(timeline_.registers(thread)).sp();
  // Arguments are aligned, and this instruction is not.
  if (bytes.size() == 1 && bytes[0] == kBreakpointInstruction && address.value() % 2 == 1 &&
      is_free_stack(range, stack_top)) {
    DREC_TRY(begin(thread, {.return_address = address, .stack_top = stack_top}));
  }
  if (!may_write(range)) return false;
  // In C++, gdb stores an object that came back in registers, for the next call to use.
  if (calls_.size() == 1 && calls_.back().stage == Call::Stage::kReturned) holds_results_ = true;
  DREC_TRY(timeline_.write_memory(address, bytes));
  return true;
}

Result<bool> FunctionCalls::write_register(RecordedTid thread, std::uint64_t number,
                                           ByteView bytes) {
  const RegisterFile before = DREC_TRY(read_register_file(timeline_, thread));
  if (std::ranges::equal(before.get(number), bytes)) return true;
  RegisterFile after = before;
  if (calls_.empty() || thread != thread_ || !after.set(number, bytes)) return false;
  DREC_TRY(write_register_file(timeline_, thread, before, after));
  Call& call = calls_.back();
  if (call.stage == Call::Stage::kPreparing && after.general.sp() < call.return_address) {
    call.stage = Call::Stage::kReady;
  }
  return true;
}

// gdb does not say so when it gives up on a call for a bad argument.
void FunctionCalls::drop_unmade_calls() {
  while (!calls_.empty() && calls_.back().stage == Call::Stage::kPreparing) calls_.pop_back();
}

bool FunctionCalls::is_ready_to_run() {
  drop_unmade_calls();
  return !calls_.empty() && (calls_.back().stage == Call::Stage::kReady ||
                             calls_.back().stage == Call::Stage::kRunning);
}

Result<Halt> FunctionCalls::run(bool step) {
  Call& call = calls_.back();
  if (std::exchange(call.stage, Call::Stage::kRunning) == Call::Stage::kReady) {
    call.first_argument = first_argument(DREC_TRY(timeline_.registers(thread_)));
  }
  Halt halt =
      DREC_TRY(timeline_.resume(Direction::kForward, step ? std::optional{thread_} : std::nullopt));
  if (DREC_TRY(timeline_.registers(thread_)).ip() == call.return_address) {
    call.stage = Call::Stage::kReturned;
  } else if (std::holds_alternative<halt::Signal>(halt)) {
    call.stage = Call::Stage::kFaulted;
  }
  return halt;
}

Result<> FunctionCalls::finish() {
  drop_unmade_calls();
  if (calls_.empty()) return {};
  const Call call = calls_.back();
  calls_.pop_back();
  const RegisterFile now = DREC_TRY(read_register_file(timeline_, thread_));
  const GuestAddress result{returned_value(now.general)};
  const bool is_pointer =
      call.stage == Call::Stage::kReturned && !timeline_.read_memory({result, 1}).empty();
  allocation_ = is_pointer ? Range{result, call.first_argument} : Range{};
  if (is_pointer) results_.add(result);
  if (!calls_.empty()) return {};

  holds_results_ |= is_pointer;
  if (!holds_results_) return forget_results();
  // What gdb writes next then changes nothing.
  return write_register_file(timeline_, thread_, now, registers_before_);
}

Result<> FunctionCalls::forget_results() {
  drop_unmade_calls();
  if (calls_.empty()) DREC_TRY(abandon());
  return {};
}

Result<bool> FunctionCalls::abandon() {
  const bool had_run = std::ranges::any_of(
      calls_, [](const Call& call) { return call.stage > Call::Stage::kReady; });
  calls_.clear();
  results_.clear();
  allocation_ = {};
  holds_results_ = false;
  if (timeline_.is_on_excursion()) DREC_TRY(timeline_.end_excursion());
  return had_run;
}

}  // namespace drec::gdb
