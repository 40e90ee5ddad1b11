// One function for each Handling that needs more than its row. Each looks at the call before it
// runs, and returns what to do instead or afterwards.
#pragma once

#include "tracer/record/task_state.h"

namespace drec {

Result<CallPlan> plan_call(StoppedGuest& guest, const Row& row, const Call& call,
                           const CallSite& site);

// A plan that logs consequences only if the call succeeds.
CallPlan on_success(CallPlan::Conclusion conclude);

// Fails the call with `code`, and tells the user `what` was refused.
CallPlan refuse(StoppedGuest& guest, int code, std::string_view what);

// The guest gives its turn up, and then makes the call again.
CallPlan try_again_later();

// The guest sleeps for a moment, and then makes the call again. For what is usually over at once.
CallPlan pass_time(RecordedTask& task);

// memory.cc
Result<CallPlan> plan_mmap(StoppedGuest& guest, const Call& call);
Result<CallPlan> plan_munmap(StoppedGuest& guest, const Call& call);
Result<CallPlan> plan_mprotect(StoppedGuest& guest, const Call& call);
Result<CallPlan> plan_mremap(StoppedGuest& guest, const Call& call);
Result<CallPlan> plan_madvise(StoppedGuest& guest, const Call& call);
CallPlan plan_brk();
// For a call that the runtime has made already. See PlainMappings.
CallPlan plan_plain_mapping(Handling handling, const Call& call);

// shared_segments.cc
CallPlan plan_shmat(StoppedGuest& guest, const Call& call);
CallPlan plan_shmdt(const Call& call);

// file_writes.cc
DescriptorClass classify_descriptor(StoppedGuest& guest, int descriptor);
Result<CallPlan> plan_descriptor_write(StoppedGuest& guest, Handling handling, const Call& call);
Result<CallPlan> plan_vmsplice(StoppedGuest& guest, const Call& call);
Result<CallPlan> plan_truncation(StoppedGuest& guest, const Call& call);

// output_transfers.cc
Result<CallPlan> plan_output_transfer(StoppedGuest& guest, const Call& call, Channel channel);

// opaque_ioctl.cc
Result<CallPlan> plan_opaque_ioctl(StoppedGuest& guest, const Call& call);

// futex2.cc
CallPlan plan_futex2(StoppedGuest& guest, const Call& call);

// process.cc
void log_stack_limit(StoppedGuest& guest);
CallPlan plan_set_limit(const Call& call);
CallPlan plan_segment_base(const Call& call);
CallPlan plan_affinity(StoppedGuest& guest, const Call& call);
CallPlan plan_clear_tid(const Call& call);
CallPlan plan_unshare(const Call& call);
CallPlan plan_dumpable(StoppedGuest& guest, const Call& call);
CallPlan plan_signal_action(StoppedGuest& guest, const Call& call);
CallPlan plan_signal_wait(StoppedGuest& guest, const Call& call);
CallPlan plan_write_process(StoppedGuest& guest, const Call& call);

}  // namespace drec
