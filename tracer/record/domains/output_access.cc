#include "tracer/record/domains/output_access.h"

#include <fcntl.h>
#include <sys/socket.h>

#include "tracer/record/calls/plans.h"
#include "tracer/record/guest_files.h"
#include "tracer/record/interruptions/awaited_count.h"

namespace drec {
namespace {

bool must_not_block(const StoppedGuest& guest, const InCall& call) {
  const Call& made = call.record.head.call;
  const int descriptor =
      written_descriptor(call.row->handling, made).value_or(static_cast<int>(made.args[0]));
  const Result<GuestDescriptor::State> state = GuestDescriptor{guest.task.tid, descriptor}.state();
  const bool is_splice = call.row->partial.kind == rows::PartialResult::Kind::kSpliced;
  return (state && (state->flags & O_NONBLOCK) != 0) ||
         (transfer_flags(call) & (is_splice ? SPLICE_F_NONBLOCK : int{MSG_DONTWAIT})) != 0;
}

}  // namespace

bool take_output(Recorder& recorder, InCall& call) {
  if (recorder.output_order.begin(*call.plan.channel)) call.output = call.plan.channel;
  return call.output.has_value();
}

CallPlan plan_for_busy_output(StoppedGuest& guest, const InCall& call) {
  // Unless the file is full, the other's write is over in a moment.
  if (guest.recorder.outputs.is_full(*call.plan.channel) && must_not_block(guest, call)) {
    return {.answer = -EAGAIN};
  }
  return pass_time(guest.task);
}

void release_output(Recorder& recorder, AddressSpace& space, InCall& call) {
  if (const auto channel = std::exchange(call.output, std::nullopt)) {
    recorder.output_order.end(space, *channel);
  }
}

void release_output(Recorder& recorder, RecordedTask& task) {
  if (!task.space) return;
  if (task.space->domain->holder == &task) OutputOrder::abandon_write(*task.space);
  if (auto* call = std::get_if<InCall>(&task.activity))
    release_output(recorder, *task.space, *call);
}

}  // namespace drec
