#include <sys/stat.h>
#include <sys/syscall.h>

#include <cerrno>
#include <csignal>

#include "preload/runtime/runtime.h"
#include "syscalls/table.h"

namespace drec {
namespace {

// Appends to the shared buffer, straight from the guest's memory.
class BufferSink {
 public:
  explicit BufferSink(std::uint32_t offset) : next_(shared_state().records.data() + offset) {}

  bool overflowed() const { return overflowed_; }
  std::uint32_t offset() const {
    return static_cast<std::uint32_t>(next_ - shared_state().records.data());
  }

  static bool read(GuestAddress address, void* out, std::size_t size) {
    __builtin_memcpy(out, pointer_to(address), size);
    return true;
  }

  static std::uint64_t text_size(GuestAddress address, std::uint64_t limit) {
    const std::uint8_t* text = pointer_to(address);
    for (std::uint64_t size = 0; size < limit;) {
      if (text[size++] == 0) return size;
    }
    return limit;
  }

  void put_head(const RecordHead& head) {
    if (has_room(packed::kMaxHead)) next_ = packed::put_head(next_, head);
  }

  void put_input(const RecordHead& head, PieceKind kind, Range range, EventHash& hash) {
    hash.add_bytes(pointer_to(range.start), range.size);
    put_piece(head, kind, range, is_stored(kind) ? range.size : 0);
  }

  void put_slot(const RecordHead& head, PieceKind kind, std::uint64_t distance, EventHash& hash) {
    const GuestAddress thread{reinterpret_cast<std::uint64_t>(__builtin_thread_pointer())};
    put_input(head, kind, {thread + distance, sizeof(HashSlot)}, hash);
  }

  void put_outcome(RecordOutcome outcome) {
    if (has_room(packed::kMaxOutcome)) next_ = packed::put_outcome(next_, outcome);
  }

  void put_write(const RecordHead& head, Range range) {
    put_piece(head, PieceKind::kWrite, range, range.size);
  }

  void put_end() {
    if (has_room(1)) next_ = packed::put_end(next_);
  }

 private:
  bool has_room(std::uint64_t size) {
    if (size > static_cast<std::uint64_t>(shared_state().records.end() - next_)) overflowed_ = true;
    return !overflowed_;
  }

  void put_piece(const RecordHead& head, PieceKind kind, Range range, std::uint64_t stored) {
    if (!has_room(stored) || !has_room(packed::kMaxPieceHead + stored)) return;
    next_ = packed::put_piece(next_, head, kind, range);
    if (stored > 0) __builtin_memcpy(next_, pointer_to(range.start), stored);
    next_ += stored;
  }

  std::uint8_t* next_;
  bool overflowed_ = false;
};

// kUnknown if only the supervisor can tell.
DescriptorClass classify(int descriptor) {
  DescriptorClasses& classes = shared_state().descriptors;
  const DescriptorClass known = classes.of(descriptor);
  if (known != DescriptorClass::kUnknown) return known;
  struct stat status;
  const auto status_address = reinterpret_cast<std::uint64_t>(&status);
  if (drec_issue_own_call(descriptor, status_address, 0, 0, SYS_fstat) != 0 ||
      may_be_process_memory(status) ||
      !classes.set_plain(descriptor, {status.st_dev, status.st_ino})) {
    return DescriptorClass::kUnknown;
  }
  return DescriptorClass::kPlain;
}

bool begin_writing(Handling handling, DescriptorClass target) {
  if (target == DescriptorClass::kPlain) return true;
  const bool from_memory = handling == Handling::kWrite || handling == Handling::kWriteAt;
  std::uint32_t idle = output_access::kGranted;
  return from_memory && is_output(payload_kind(target)) &&
         shared_state().output_access.compare_exchange_strong(
             idle, idle | output_access::writing(payload_kind(target)));
}

// The supervisor needs the mask to undo what its own traps do to blocked signals.
void note_signal_mask() {
  const auto mask_address = reinterpret_cast<std::uint64_t>(&shared_state().task.blocked_signals);
  drec_issue_own_call(0, 0, mask_address, sizeof(std::uint64_t), SYS_rt_sigprocmask);
}

template <typename T>
T load(std::uint64_t address) {
  T value;
  BufferSink::read(GuestAddress{address}, &value, sizeof value);
  return value;
}

// Such a signal may be one that the guest ignores, and that only a traced task would receive.
bool waits_for_unblocked_signal(const Call& call) {
  constexpr std::uint64_t kNeverBlocked = 1U << (SIGKILL - 1) | 1U << (SIGSTOP - 1);
  const std::uint64_t blocked = shared_state().task.blocked_signals | kNeverBlocked;
  return call.args[0] != 0 && (load<std::uint64_t>(call.args[0]) & ~blocked) != 0;
}

// Before it runs a program, posix_spawn asks about every signal and resets it.
bool may_change_handler(const Call& call) {
  const std::uint64_t bit = std::uint64_t{1} << (call.args[0] - 1) % 64;
  return call.args[1] != 0 && (load<std::uint64_t>(call.args[1]) != 0 ||
                               (shared_state().task.signals_not_default & bit) != 0);
}

// The supervisor needs it to go on with a wait that an ignored signal has woken.
[[gnu::noinline]] void note_wait_start(const Row& row, const Call& call, WaitStart& start) {
  const std::uint64_t timeout = call.args[row.timeout.argument];
  bool is_endless = static_cast<int>(timeout) < 0;
  if (row.timeout.kind == rows::Timeout::Kind::kMilliseconds) {
    if (static_cast<int>(timeout) == 0) return;
  } else {
    is_endless = timeout == 0;
    if (!is_endless && (load<long>(timeout) | load<long>(timeout + sizeof(long))) == 0) return;
  }
  if (!is_endless) {
    const auto time_address = reinterpret_cast<std::uint64_t>(&start.time);
    drec_issue_own_call(CLOCK_MONOTONIC, time_address, 0, 0, SYS_clock_gettime);
  }
  start.pending_signals = 0;
  const std::uint64_t mask =
      row.mask.argument == rows::kNoArgument ? 0 : call.args[row.mask.argument];
  if (mask != 0 && (shared_state().task.blocked_signals & ~load<std::uint64_t>(mask)) != 0) {
    const auto set_address = reinterpret_cast<std::uint64_t>(&start.pending_signals);
    drec_issue_own_call(set_address, sizeof start.pending_signals, 0, 0, SYS_rt_sigpending);
  }
}

}  // namespace

[[gnu::flatten]] Next begin_recording(CallFrame& frame) {
  frame.record.head.call = frame.registers.call();
  const Call& call = frame.record.head.call;
  const Row& row = find_row(call);
  if (needs_supervisor(row.handling) && !shared_state().plain_mappings.include(row.handling, call))
    return Next::kLeaveToSupervisor;
  if (opens_truncating(row.handling, call) ||
      shared_state().task.judged_calls.contains(call.number)) {
    return Next::kLeaveToSupervisor;
  }
  if (shared_state().is_steady) [[unlikely]] {
    if (needs_steadying(row, call)) return Next::kLeaveToSupervisor;
  }
  if (row.handling == Handling::kSignalAction && may_change_handler(call))
    return Next::kLeaveToSupervisor;
  if (const RespiteFrom respite = shared_state().task.respite; respite != RespiteFrom::kNothing)
      [[unlikely]] {
    if (!may_call_during(respite, call.number)) return Next::kLeaveToSupervisor;
  }
  if (shared_state().takes_turns.load(std::memory_order_relaxed) && is_likely_to_block(row, call)) {
    return Next::kLeaveToSupervisor;
  }
  const std::optional<int> descriptor = written_descriptor(row.handling, call);
  if (descriptor && !begin_writing(row.handling, classify(*descriptor))) {
    return Next::kLeaveToSupervisor;
  }
  if (row.timeout.needs_start()) [[unlikely]] {
    if (row.handling == Handling::kSignalWait && waits_for_unblocked_signal(call)) {
      return Next::kLeaveToSupervisor;
    }
    note_wait_start(row, call, frame.wait_start);
  }

  BufferSink sink{shared_state().progress.current().record_bytes};
  begin_record(frame.record, row, frame.registers, shared_state().slots, sink);
  frame.inputs_end = sink.offset();
  return sink.overflowed() ? Next::kLeaveToSupervisor : Next::kIssueCall;
}

[[gnu::flatten]] Next finish_recording(CallFrame& frame) {
  SharedState& shared = shared_state();
  const Call& call = frame.record.head.call;
  const Row& row = find_row(call);
  if (needs_supervisor(row.handling)) return Next::kLeaveToSupervisor;  // A plain mapping.
  if (row.handling == Handling::kSignalMask) note_signal_mask();
  // The kernel may have written a part before it met the bad pointer.
  if (frame.result == -EFAULT) return Next::kLeaveToSupervisor;
  shared.descriptors.follow(row.handling, call, frame.result);

  const int descriptor = written_descriptor(row.handling, call).value_or(-1);
  BufferSink sink{frame.inputs_end};
  const PieceKind payload = payload_kind(shared.descriptors.of(descriptor));
  const EventHash hash = finish_record(frame.record, row, frame.result, payload, sink);
  if (sink.overflowed()) return Next::kLeaveToSupervisor;

  const Progress& before = shared.progress.current();
  shared.progress.commit({before.events + 1, hash.extend(before.chain), sink.offset(), 0});
  if (is_output(payload)) shared.output_access.fetch_and(output_access::kGranted);
  return Next::kReturn;
}

}  // namespace drec
