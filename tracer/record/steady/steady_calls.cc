#include "tracer/record/steady/steady_calls.h"

#include "preload/noisy_calls.h"
#include "tracer/record/guest_files.h"
#include "tracer/record/steady/child_waits.h"
#include "tracer/record/steady/clock_readings.h"
#include "tracer/record/steady/random_calls.h"
#include "tracer/record/steady/short_transfers.h"
#include "tracer/record/steady/timed_waits.h"
#include "tracer/record/steady/timers.h"
#include "tracer/record/steady/unfixed_sources.h"

namespace drec {
namespace {

bool is_concerned(const InCall& call) {
  return !call.plan.answer && !call.plan.repeats &&
         may_meet_noise(*call.row, call.record.head.call);
}

std::int64_t steady_transfer(const StoppedGuest& guest, const InCall& call, std::int64_t result) {
  const GuestDescriptor descriptor{guest.task.tid, static_cast<int>(call.record.head.call.args[0])};
  const std::optional<struct stat> file = descriptor.status();
  if (!file) return result;
  if (result > 0 && !call.row->operands[0].is_payload) {
    if (is_random_device(*file)) replace_random_bytes(guest, call, result);
    if (S_ISREG(file->st_mode) && file->st_blocks == 0) {
      note_generated_file(guest, descriptor.number);
    }
  }
  return follow_transfer(guest, call, *file, result);
}

}  // namespace

void steady_plan(const StoppedGuest& guest, InCall& call) {
  if (guest.space.domain->spaces.size() > 1) guest.recorder.steady->noise.add(Noise::kSharedMemory);
  guest.task.steady->wait.reset();
  if (!is_concerned(call)) return;
  plan_timed_wait(guest, call);
  plan_timer(guest, call);
}

std::int64_t steady_result(const StoppedGuest& guest, const InCall& call, std::int64_t result) {
  if (!is_concerned(call)) return result;
  follow_timed_wait(guest, call, result);
  if (moves_bytes(*call.row)) return steady_transfer(guest, call, result);

  const Call& made = call.record.head.call;
  if (made.number == SYS_getrandom && result > 0) replace_random_bytes(guest, call, result);
  if (made.number == SYS_wait4 || made.number == SYS_waitid) follow_child_wait(guest, made, result);
  follow_timer(guest, made, result);
  note_noisy_call(guest, made, result);
  return replace_readings(guest, made, result);
}

}  // namespace drec
