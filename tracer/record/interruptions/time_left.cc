#include "tracer/record/interruptions/time_left.h"

#include "base/error.h"
#include "base/steady_clock.h"

namespace drec {
namespace {

using TimeoutKind = rows::Timeout::Kind;

constexpr long kNanosecondsPerSecond = 1'000'000'000;
constexpr long kNanosecondsPerMillisecond = 1'000'000;

// The start of the scratch memory may hold an argument of the call's plan.
constexpr std::size_t kScratchOffset = 64;

bool is_zero(const std::timespec& time) { return time.tv_sec == 0 && time.tv_nsec == 0; }

// Never negative. Not in std::chrono, which a guest's "forever" would overflow.
std::timespec operator-(const std::timespec& from, const std::timespec& taken) {
  std::timespec rest{from.tv_sec - taken.tv_sec, from.tv_nsec - taken.tv_nsec};
  if (rest.tv_nsec < 0) rest = {rest.tv_sec - 1, rest.tv_nsec + kNanosecondsPerSecond};
  return rest.tv_sec < 0 ? std::timespec{} : rest;
}

std::optional<Countdown> find_countdown(const StoppedGuest& guest, const InCall& call) {
  const rows::Timeout& timeout = call.row->timeout;
  if (timeout.kind == TimeoutKind::kNone) return std::nullopt;
  const std::uint64_t argument = call.planned().args[timeout.argument];
  const std::timespec& start = call.continuation.start.time;
  if (timeout.kind == TimeoutKind::kMilliseconds) {
    const int length = static_cast<int>(argument);
    if (length < 0) return std::nullopt;
    return Countdown{start, {length / 1000, length % 1000 * kNanosecondsPerMillisecond}, false};
  }
  if (argument == 0) return std::nullopt;
  const auto length = guest.space.memory.read<std::timespec>(GuestAddress{argument});
  if (!length) return std::nullopt;
  if (timeout.kind == TimeoutKind::kTimespec) return Countdown{start, *length, false};
  // The call fails where it cannot store the time left, and leaves a zero alone.
  return Countdown{monotonic_time(), *length, call.interruption != -EINTR && !is_zero(*length)};
}

}  // namespace

std::timespec monotonic_time() {
  const long now = SteadyClock::now().time_since_epoch() / std::chrono::nanoseconds{1};
  return {now / kNanosecondsPerSecond, now % kNanosecondsPerSecond};
}

Result<bool> shorten_timeout(StoppedGuest& guest, InCall& call) {
  std::optional<Countdown>& countdown = call.continuation.countdown;
  if (!countdown) countdown = find_countdown(guest, call);
  if (!countdown) return false;
  const std::timespec left = countdown->length - (monotonic_time() - countdown->since);
  std::uint64_t& argument = call.issued.args[call.row->timeout.argument];
  if (call.row->timeout.kind == TimeoutKind::kMilliseconds) {
    argument =
        left.tv_sec * 1000 + rows::divide_rounding_up(left.tv_nsec, kNanosecondsPerMillisecond);
  } else if (countdown->in_place) {
    DREC_TRY(guest.space.memory.write(GuestAddress{argument}, bytes_of(left)));
  } else {
    argument = guest.place_for_call(bytes_of(left), kScratchOffset).value();
  }
  return is_zero(left);
}

}  // namespace drec
