#include "tracer/record/domains/sleeping_calls.h"

#include <fcntl.h>
#include <linux/major.h>
#include <poll.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

#include "base/error.h"
#include "syscalls/describe.h"
#include "syscalls/interpreter.h"
#include "tracer/record/domains/turns.h"
#include "tracer/record/guest_files.h"

namespace drec {
namespace {

using std::chrono::milliseconds;

bool may_sleep(const Row& row) {
  return row.blocks != Blocks::kNever && row.handling != Handling::kExec &&
         row.handling != Handling::kNewTask;
}

// What a task alone can see, the kernel may write at any time.
bool can_others_see_writes(const AddressSpace& space) {
  return space.tasks.size() > 1 || space.mappings.has_shared();
}

bool may_need_spare_memory(const AddressSpace& space, const Row& row) {
  return may_sleep(row) && row.blocks != Blocks::kRarely && is_shared(*space.domain) &&
         can_others_see_writes(space);
}

// Such as one that only passes the time.
bool is_own_poll(const AddressSpace& space, const Call& call) {
  const GuestAddress written{call.args[0]};
  return call.number == SYS_poll && (written.is_null() || space.own_memory().contains(written));
}

bool must_be_diverted(const AddressSpace& space, const Call& call, const CallPlan& plan) {
  const Row& row = find_row(call);
  return row.output != rows::Output::kNothing && row.handling != Handling::kPriorityFutex &&
         plan.buffers != CallPlan::Buffers::kOnlyRead && !is_own_poll(space, call) &&
         can_others_see_writes(space);
}

// Whose readiness is all that the call waits for, unless the file has a time-out of its own.
std::optional<int> awaited_descriptor(const Row& row, const Call& call) {
  const bool reads =
      row.blocks == Blocks::kUntilReadable && row.timeout.kind == rows::Timeout::Kind::kNone;
  if (!reads && call.number != SYS_splice) return std::nullopt;
  return static_cast<int>(call.args[0]);
}

// A terminal may have a time-out. A socket that has one shows it by failing with EINTR.
bool can_wait_by_poll(const StoppedGuest& guest, const InCall& call) {
  const std::optional<int> descriptor = awaited_descriptor(*call.row, call.planned());
  if (!descriptor || call.attempts.last_result == -EINTR) return false;
  const auto file = GuestDescriptor{guest.task.tid, *descriptor}.status();
  return !file || !S_ISCHR(file->st_mode) || major(file->st_rdev) == MEM_MAJOR;
}

// Diverting is quicker than attempts are, but not worth much of the guest's address space.
Result<> make_room_to_divert(StoppedGuest& guest, const InCall& call) {
  constexpr std::uint64_t kModestCall = std::uint64_t{192} << 10;
  constexpr std::uint64_t kModestTotal = std::uint64_t{4} << 20;
  SpareMemory& spare = guest.space.spare;
  // The rest of a call may be laid out with other padding.
  const std::uint64_t size =
      DivertedWrites::size_for(call.planned(), guest.space.memory) + kPageSize;
  const bool is_modest = size <= kModestCall && spare.range().size < kModestTotal;
  if (!is_modest && can_wait_by_poll(guest, call)) return {};
  return spare.make_room(guest.stopped, size,
                         SpareMemory::kLargest / 2);  // The rest is for threads.
}

// The kernel runs a poll in the call's place. Afterwards the call seems to have been interrupted.
Result<> wait_instead(StoppedGuest& guest, InCall& call, const Call& poll, std::int64_t result) {
  guest.stopped.set_registers(entering_instead(DREC_TRY(guest.stopped.registers()), poll));
  call.attempts = {.after_wait = result};
  guest.task.idle_from = Domain::Clock::now();
  return {};
}

Call nap(milliseconds length) {
  return {SYS_poll, {0, 0, static_cast<std::uint64_t>(length.count())}};
}

Call until_readable(const StoppedGuest& guest, int descriptor) {
  constexpr std::size_t kOffset = sizeof(SharedState::scratch) - sizeof(pollfd);
  const pollfd readable{descriptor, POLLIN, 0};
  return {SYS_poll, {guest.place_for_call(bytes_of(readable), kOffset).value(), 1, UINT64_MAX}};
}

Result<> attempt_or_wait(StoppedGuest& guest, InCall& call) {
  const std::optional<std::int64_t> last = call.attempts.last_result;
  if (!last) {
    call.attempts.is_under_way = true;
    return {};
  }
  if (*last >= 0) return wait_instead(guest, call, nap({}), kRestartIfAsked);  // It is under way.
  // A splice looks for signals first, so its interruption does not show that it would have waited.
  if (call.issued.number == SYS_splice && (call.issued.args[5] & SPLICE_F_NONBLOCK) != 0) {
    return wait_instead(guest, call, nap({}), *last);
  }
  if (can_wait_by_poll(guest, call)) {
    const int descriptor = *awaited_descriptor(*call.row, call.planned());
    return wait_instead(guest, call, until_readable(guest, descriptor), *last);
  }
  if (!call.plan.keeps_turn) {
    guest.recorder.warnings.add(fmt::format(
        "drec has no room in the guest for the buffers of {}, so it tries that call again and "
        "again, and its time-out may never expire; use smaller buffers, or raise ulimit -v",
        call_name(call.issued.number)));
  }
  return wait_instead(guest, call, nap(milliseconds{10}), *last);
}

Wait wait_in(const Row& row, const InCall& call) {
  if (row.handling == Handling::kOpaque) return Wait::kOpaque;
  return row.blocks == Blocks::kRarely || call.output ? Wait::kUnlikely : Wait::kLikely;
}

}  // namespace

Result<> reserve_call_memory(StoppedGuest& guest, const Row& row) {
  AddressSpace& space = guest.space;
  if (!may_need_spare_memory(space, row) || guest.task.call_memory || space.tasks.size() == 1) {
    return {};
  }
  DREC_TRY(space.spare.make_room(guest.stopped, sizeof(SharedState::scratch)));
  guest.task.call_memory = space.spare.take(sizeof(SharedState::scratch));
  if (guest.task.call_memory) return {};
  return failure(
      "drec has no room below {:#x} for another thread of the guest; use fewer threads, or raise "
      "the limit on memory (ulimit -v)",
      space.own_memory().start.value());
}

Result<> prepare_to_sleep(StoppedGuest& guest, const InCall& call) {
  DREC_TRY(reserve_call_memory(guest, *call.row));
  if (!may_need_spare_memory(guest.space, *call.row) || call.plan.keeps_turn ||
      !must_be_diverted(guest.space, call.planned(), call.plan)) {
    return {};
  }
  return make_room_to_divert(guest, call);
}

Result<> let_sleep(StoppedGuest& guest, InCall& call) {
  call.attempts = {.last_result = call.attempts.last_result};
  if (!is_shared(*guest.space.domain)) return {};
  if (call.issued.number == SYS_restart_syscall) {  // It writes where the first attempt did.
    guest.task.idle_from = Domain::Clock::now();
    return {};
  }
  const Row& row = find_row(call.issued);
  if (!may_sleep(row)) return {};
  if (call.plan.keeps_turn) return attempt_or_wait(guest, call);

  call.diverted.reset();
  if (must_be_diverted(guest.space, call.issued, call.plan)) {
    call.diverted =
        DivertedWrites::arrange(call.issued, guest.task.tid, guest.space.memory, guest.space.spare);
    if (!call.diverted) return attempt_or_wait(guest, call);
    const Registers registers = DREC_TRY(guest.stopped.registers());
    guest.stopped.set_registers(with_arguments(registers, call.diverted->call()));
  }
  guest.task.idle_from = Domain::Clock::now() +
                         guest.recorder.scheduler->patience_with(guest.task, wait_in(row, call));
  return {};
}

Result<> put_off(StoppedGuest& guest, InCall& call) {
  return wait_instead(guest, call, nap(milliseconds{1}), kRestartIfAsked);
}

std::int64_t wake_from_sleep(StoppedGuest& guest, InCall& call, std::int64_t result) {
  if (call.attempts.after_wait) return *call.attempts.after_wait;
  if (call.attempts.is_under_way) {
    // restart_syscall would go on with the same buffers, but without the turn.
    call.attempts.last_result = result == kRestartWithBlock ? kRestartUnlessHandled : result;
    return *call.attempts.last_result;
  }
  if (!call.diverted) return result;
  result = call.diverted->bring_back(result, guest.task.tid, guest.space.memory);
  if (result != kRestartWithBlock) call.diverted.reset();
  return result;
}

}  // namespace drec
