#include "tracer/record/calls/plans.h"

#include <sched.h>
#include <sys/syscall.h>

#include <cstring>

#include "base/error.h"
#include "syscalls/describe.h"
#include "syscalls/table.h"
#include "tracer/record/execution_hashes.h"
#include "tracer/record/guest_filters/seccomp_calls.h"
#include "tracer/record/tasks/births.h"
#include "tracer/record/tasks/departures.h"
#include "tracer/record/tasks/guest_tracers.h"
#include "tracer/record/x86_64/signal_frame.h"

namespace drec {
namespace {

CallPlan plan_refusal(StoppedGuest& guest, const Row& row, const Call& call, const CallSite& site) {
  if (row.quiet) return {.answer = -row.refusal};
  if (site.legacy) {
    return refuse(guest, row.refusal,
                  fmt::format("the 32-bit system call {}", call.number & ~kUntranslatedCall));
  }
  if (!has_row(call.number)) {
    return refuse(guest, row.refusal,
                  fmt::format("the unknown system call {}", static_cast<int>(call.number)));
  }
  return refuse(guest, row.refusal, describe_request(call));
}

}  // namespace

CallPlan on_success(CallPlan::Conclusion conclude) {
  return {.conclude = [conclude = std::move(conclude)](StoppedGuest& guest, std::int64_t result) {
    return is_error(result) ? Result<>{} : conclude(guest, result);
  }};
}

CallPlan refuse(StoppedGuest& guest, int code, std::string_view what) {
  guest.recorder.warnings.add(fmt::format(
      "the guest asked for {}, which drec cannot record; it got {}", what, strerrorname_np(code)));
  return {.answer = -code};
}

CallPlan try_again_later() { return {.answer = kRestartAlways, .repeats = true}; }

CallPlan pass_time(RecordedTask& task) {
  constexpr unsigned kQuickLooks = 4;
  const bool is_quick = task.times_passed++ < kQuickLooks;
  return {.substitute = is_quick ? Call{SYS_sched_yield} : Call{SYS_poll, {0, 0, 1}},
          .repeats = true};
}

Result<CallPlan> plan_call(StoppedGuest& guest, const Row& row, const Call& call,
                           const CallSite& site) {
  switch (row.handling) {
    case Handling::kPlain:
    case Handling::kSupervised:
    case Handling::kSignalMask:
    case Handling::kClose:
    case Handling::kCloseRange:
    case Handling::kDuplicate:
    case Handling::kPriorityFutex:
      return CallPlan{};
    case Handling::kSignalWait:
      return plan_signal_wait(guest, call);
    case Handling::kOpen:
    case Handling::kOpenAt:
      return opens_truncating(row.handling, call) ? plan_truncation(guest, call) : CallPlan{};
    case Handling::kTruncatePath:
      return plan_truncation(guest, call);
    case Handling::kWrite:
    case Handling::kWriteAt:
    case Handling::kChangeFile:
    case Handling::kTransferToFirst:
    case Handling::kTransferToSecond:
    case Handling::kTransferToThird:
      return plan_descriptor_write(guest, row.handling, call);
    case Handling::kVmsplice:
      return plan_vmsplice(guest, call);
    case Handling::kRefused:
      return plan_refusal(guest, row, call, site);
    case Handling::kOpaque:
      return plan_opaque_ioctl(guest, call);
    case Handling::kWriteProcess:
      return plan_write_process(guest, call);
    case Handling::kMmap:
      return plan_mmap(guest, call);
    case Handling::kMunmap:
      return plan_munmap(guest, call);
    case Handling::kMprotect:
      return plan_mprotect(guest, call);
    case Handling::kMremap:
      return plan_mremap(guest, call);
    case Handling::kMadvise:
      return plan_madvise(guest, call);
    case Handling::kBrk:
      return plan_brk();
    case Handling::kShmat:
      return plan_shmat(guest, call);
    case Handling::kShmdt:
      return plan_shmdt(call);
    case Handling::kSetLimit:
      return plan_set_limit(call);
    case Handling::kSegmentBase:
      return plan_segment_base(call);
    case Handling::kAffinity:
      return plan_affinity(guest, call);
    case Handling::kDumpable:
      return plan_dumpable(guest, call);
    case Handling::kHashSlot:
      return plan_slot_announcement(call);
    case Handling::kSignalAction:
      return plan_signal_action(guest, call);
    case Handling::kSignalReturn:
      return CallPlan{.further_inputs =
                          frame_at_handler_return(guest.space.memory, site.registers)};
    case Handling::kExec:
    case Handling::kExit:
      return plan_departure(guest, row, call);
    case Handling::kUnshare:
      return plan_unshare(call);
    case Handling::kSeccomp:
      return plan_seccomp(guest, call);
    case Handling::kTrace:
      return plan_trace(guest, call);
    case Handling::kWait:
      return plan_wait(guest, call);
    case Handling::kFutex2:
      return plan_futex2(guest, call);
    case Handling::kClearTid:
      return plan_clear_tid(call);
    case Handling::kNewTask:
      break;
  }
  return plan_new_task(call);
}

}  // namespace drec
