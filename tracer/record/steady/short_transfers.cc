#include "tracer/record/steady/short_transfers.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include <algorithm>

#include "base/error.h"
#include "preload/noisy_calls.h"
#include "tracer/record/guest_files.h"
#include "tracer/record/interruptions/awaited_count.h"
#include "tracer/record/interruptions/rest_of_call.h"
#include "tracer/record/steady/steady_state.h"

namespace drec {
namespace {

using Clock = Domain::Clock;

constexpr std::chrono::seconds kPatience{2};
// An interruption is lost if it comes before the piece has begun.
constexpr std::chrono::milliseconds kBetweenInterruptions{50};

bool writes(const InCall& call) { return call.row->operands[0].is_payload; }

GuestDescriptor descriptor_of(LiveTid task, const InCall& call) {
  return {task, static_cast<int>(call.planned().args[0])};
}

std::set<FileIdentity>& files_given_up(const Recorder& recorder, const InCall& call) {
  return writes(call) ? recorder.steady->full_files : recorder.steady->silent_files;
}

bool is_pipe_or_socket(const struct stat& file) {
  return S_ISFIFO(file.st_mode) || S_ISSOCK(file.st_mode);
}

bool is_worth_waiting(const StoppedGuest& guest, const InCall& call, const struct stat& file) {
  return is_pipe_or_socket(file) &&
         !files_given_up(guest.recorder, call).contains(identity_of(file));
}

// An event loop drains its pipes with reads that must come back at once.
bool is_blocking_read(const GuestDescriptor& descriptor, const InCall& call) {
  const Call& read = call.planned();
  if ((transfer_flags(call) & (MSG_DONTWAIT | MSG_PEEK | MSG_OOB | MSG_ERRQUEUE)) != 0 ||
      (read.number == SYS_preadv2 && (read.args[5] & RWF_NOWAIT) != 0)) {
    return false;
  }
  const Result<GuestDescriptor::State> state = descriptor.state();
  return state && (state->flags & O_NONBLOCK) == 0;
}

// Such a task is not waiting for its file.
bool is_held_up(const RecordedTask& task) {
  return task.parked || task.process->is_stopped || task.space->domain->is_frozen;
}

void give_up(Recorder& recorder, RecordedTask& task, const InCall& call) {
  if (const auto file = descriptor_of(task.tid, call).status()) {
    files_given_up(recorder, call).insert(identity_of(*file));
  }
  recorder.steady->noise.add(Noise::kGivenUp);
  task.interrupt();
}

// When the task is to be looked at again, or nothing if it has stopped waiting.
std::optional<Clock::time_point> keep_patience_with(Recorder& recorder, RecordedTask& task,
                                                    Clock::time_point now) {
  auto* call = std::get_if<InCall>(&task.activity);
  if (call == nullptr || !call->continuation.pieces) return std::nullopt;
  std::optional<Clock::time_point>& due = call->continuation.pieces->give_up_at;
  if (!due || now < *due) return due;
  if (is_held_up(task)) return due = now + kPatience;
  give_up(recorder, task, *call);
  return due = now + kBetweenInterruptions;
}

}  // namespace

Result<> complete_short_read(StoppedGuest& guest, InCall& call) {
  Pieces& pieces = *call.continuation.pieces;
  if (!moves_bytes(*call.row) || writes(call) || pieces.done < pieces.wanted) return {};
  const GuestDescriptor descriptor = descriptor_of(guest.task.tid, call);
  const std::optional<struct stat> file = descriptor.status();
  if (!file || !(is_pipe_or_socket(*file) || S_ISCHR(file->st_mode))) return {};
  // A message is as long as it was sent.
  if (S_ISSOCK(file->st_mode) && !DREC_TRY(is_on_stream_socket(guest, call))) return {};
  if (is_worth_waiting(guest, call, *file) && is_blocking_read(descriptor, call)) {
    pieces.wanted = requested_count(guest, call);
    pieces.is_optional = true;
  } else if (!files_given_up(guest.recorder, call).contains(identity_of(*file))) {
    guest.recorder.steady->noise.add(Noise::kShortTransfer);
  }
  return {};
}

bool wait_for_room(const StoppedGuest& guest, InCall& call) {
  if (!moves_bytes(*call.row) || !writes(call)) return false;
  const GuestDescriptor descriptor = descriptor_of(guest.task.tid, call);
  const std::optional<struct stat> file = descriptor.status();
  if (!file || !is_worth_waiting(guest, call, *file)) return false;
  const pollfd awaited{descriptor.number, POLLOUT, 0};
  constexpr std::uint64_t kNoTimeout = ~std::uint64_t{0};
  call.issued = {SYS_poll, {guest.place_for_call(bytes_of(awaited)).value(), 1, kNoTimeout}};
  start_patience(guest, call);
  return true;
}

bool is_waiting_for_room(const InCall& call) { return call.issued.number == SYS_poll; }

void start_patience(const StoppedGuest& guest, InCall& call) {
  call.continuation.pieces->give_up_at = Clock::now() + kPatience;
  guest.recorder.steady->completing.insert(guest.task.tid);
}

Clock::time_point keep_patience(Recorder& recorder, Clock::time_point now) {
  Clock::time_point next = Clock::time_point::max();
  std::erase_if(recorder.steady->completing, [&](LiveTid tid) {
    const auto task = recorder.tasks.find(tid);
    if (task == recorder.tasks.end()) return true;
    const std::optional<Clock::time_point> due = keep_patience_with(recorder, *task->second, now);
    next = std::min(next, due.value_or(next));
    return !due;
  });
  return next;
}

std::int64_t follow_transfer(const StoppedGuest& guest, const InCall& call, const struct stat& file,
                             std::int64_t result) {
  SteadyRecording& steady = *guest.recorder.steady;
  if (result == -EAGAIN) steady.noise.add(Noise::kNotReady);
  // The kernel tells of a reset once, and a piece has taken that news. Then it shows only an end.
  if (result == 0 && !writes(call) && steady.reset_sockets.erase(identity_of(file)) != 0) {
    return -ECONNRESET;
  }
  const std::optional<Pieces>& pieces = call.continuation.pieces;
  if (!pieces || pieces->done >= pieces->wanted || pieces->last_result == 0) return result;
  if (pieces->last_result == -ECONNRESET && !writes(call)) {
    steady.reset_sockets.insert(identity_of(file));
  } else if (!files_given_up(guest.recorder, call).contains(identity_of(file))) {
    steady.noise.add(Noise::kShortTransfer);
  }
  return result;
}

}  // namespace drec
