#include "tracer/record/domains/sleeping_calls.h"

#include <sys/syscall.h>

#include <algorithm>

#include "base/error.h"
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

// Such a read must not be shortened, and waits for nothing but the disk.
bool reads_from_disk(const StoppedGuest& guest, const Row& row, const Call& call) {
  if (row.blocks != Blocks::kUntilReadable) return false;
  const auto file = GuestDescriptor{guest.task.tid, static_cast<int>(call.args[0])}.status();
  return file && (S_ISREG(file->st_mode) || S_ISBLK(file->st_mode));
}

// Most such calls return at once, and a switch would cost more than they do.
milliseconds patience_with(const Row& row, const InCall& call) {
  if (row.handling == Handling::kOpaque) return milliseconds{50};  // Its writes cannot be diverted.
  const bool is_likely_quick = row.blocks == Blocks::kRarely || call.output;
  return milliseconds{is_likely_quick ? 1 : 0};
}

}  // namespace

Result<> prepare_to_sleep(StoppedGuest& guest, const Row& row) {
  AddressSpace& space = guest.space;
  if (!may_sleep(row) || row.blocks == Blocks::kRarely || !is_shared(*space.domain) ||
      !can_others_see_writes(space)) {
    return {};
  }
  DREC_TRY(space.spare.map(guest.stopped));
  if (guest.task.call_memory || space.tasks.size() == 1) return {};
  guest.task.call_memory = space.spare.take(sizeof(SharedState::scratch));
  if (guest.task.call_memory) return {};
  return failure("the guest has more threads than drec has room for, which is about 30,000");
}

Result<> let_sleep(StoppedGuest& guest, InCall& call) {
  if (!is_shared(*guest.space.domain) || call.plan.keeps_turn) return {};
  if (call.issued.number == SYS_restart_syscall) {  // It writes where the first attempt did.
    guest.task.idle_from = Domain::Clock::now();
    return {};
  }
  const Row& row = find_row(call.issued);
  if (!may_sleep(row)) return {};

  call.diverted.reset();
  const bool writes = row.output != rows::Output::kNothing &&
                      row.handling != Handling::kPriorityFutex &&
                      call.plan.buffers != CallPlan::Buffers::kOnlyRead;
  if (writes && can_others_see_writes(guest.space)) {
    auto diverted =
        DivertedWrites::arrange(call.issued, guest.task.tid, guest.space.memory, guest.space.spare);
    if (!diverted || (diverted->is_shortened() && reads_from_disk(guest, row, call.issued)))
      return {};
    const Registers registers = DREC_TRY(guest.stopped.registers());
    guest.stopped.set_registers(with_arguments(registers, diverted->call()));
    call.diverted = std::move(diverted);
  }
  guest.task.idle_from = Domain::Clock::now() + patience_with(row, call);
  return {};
}

std::int64_t wake_from_sleep(StoppedGuest& guest, InCall& call, std::int64_t result) {
  if (!call.diverted) return result;
  call.continuation.was_shortened = call.diverted->is_shortened();
  result = call.diverted->bring_back(result, guest.task.tid, guest.space.memory);
  if (result != kRestartWithBlock) call.diverted.reset();
  return result;
}

}  // namespace drec
