// A call that the supervisor runs for a task.
#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "base/bytes.h"
#include "drec/result.h"
#include "preload/call_record.h"
#include "tracer/control/task.h"
#include "tracer/control/x86_64/call_state.h"
#include "tracer/record/domains/diverted_writes.h"

namespace drec {

struct StoppedGuest;

// How the supervisor runs one call. By default it runs as it is, and its row says all.
struct CallPlan {
  using Conclusion = std::function<Result<>(StoppedGuest& guest, std::int64_t result)>;
  enum class Buffers {
    kAsInRow,
    kOnlyRead,
    kOnlyWritten,
    kHashedBefore,  // The call may change its own payload, so all of that is hashed beforehand.
  };

  // The result of a call that is not to reach the kernel.
  std::optional<std::int64_t> answer{};
  // Runs in place of the guest's call, and yields its result.
  std::optional<Call> substitute{};
  // The result that a fault is to give the guest. A close gives it after it has run.
  std::optional<std::int64_t> injected{};
  // The answer or the substitute only passes the time. Then the guest makes its call again.
  bool repeats = false;
  bool keeps_turn = false;  // It changes what other tasks see, so it must end under the turn.
  PieceKind payload = PieceKind::kPayload;
  std::optional<PieceKind> channel{};  // If it writes to the output, with a payload or without.
  Buffers buffers = Buffers::kAsInRow;
  std::vector<Range> further_inputs{};
  // Logs the consequences, behind the call's record. It also runs when a signal comes before or
  // during the call; the result is then an error, and the task must not be made to run.
  Conclusion conclude{};
};

// A time-out, as it stood at one moment.
struct Countdown {
  std::timespec since;
  std::timespec length;
  bool in_place;  // The time left belongs in the guest's own timespec.
};

// How far a call has come that is made in pieces.
struct Pieces {
  std::uint64_t done = 0;    // In the unit of the call's result.
  std::uint64_t wanted = 0;  // Natively the call would not return with less.
  std::uint64_t asked = 0;   // Of the piece that is under way.
  bool to_socket = false;
  std::optional<std::int64_t> last_result{};  // Of the latest piece.

  // See steady/short_transfers.h.
  bool is_optional = false;  // Natively the call would have returned already.
  std::optional<std::chrono::steady_clock::time_point> give_up_at{};
};

// What the supervisor keeps in order to go on with a call. See continuation.h.
struct Continuation {
  enum class Stage {
    kInKernel,  // Or on the way there, with no more to it.
    kInDoubt,   // It has returned early. The task is about to make a call that does nothing.
    kStopped,   // Job control has interrupted it, and it restarts as it would natively.
    kEntering,  // Until the entry stop, all signals are blocked.
  };

  Stage stage = Stage::kInKernel;
  WaitStart start{};
  std::optional<Countdown> countdown{};
  std::optional<Pieces> pieces{};
  bool has_failed = false;           // With an EINTR that the guest did not get to see.
  bool may_be_woken_unseen = false;  // By drec, or by a signal that another thread then took.
  int times_woken_unseen = 0;
  int times_overtaken = 0;  // How often an ignored signal came before another pending one.
  std::optional<SignalSet> own_mask{};  // While the task has another.
  SignalSet mask_at_entry = 0;
};

// How far a call has come that cannot sleep without the turn. See sleeping_calls.h.
struct Attempts {
  bool is_under_way = false;
  std::optional<std::int64_t> last_result{};  // Until the wait that follows it begins.
  // Set while a wait runs in the call's place: the result that the call then seems to have.
  std::optional<std::int64_t> after_wait{};
};

// The task is at the gate, in a call that the supervisor records.
struct InCall {
  CallSite site;
  const Row* row = nullptr;
  OpenRecord record{};
  Bytes begun{};  // The part of the record that was made before the call.
  CallPlan plan{};
  bool trapped = false;  // It came from a `syscall` instruction, not through the runtime.
  Call issued{};         // What runs at the gate: the call, its substitute, or the rest of either.
  // The call will go on, unless a handler runs first. It then has this result: a restart code,
  // EINTR, or the count so far.
  std::optional<std::int64_t> interruption{};
  Continuation continuation{};

  bool is_entry_logged = false;
  std::map<GuestAddress, std::uint64_t> bytes_logged{};  // Of each buffer, ahead of the record.
  std::optional<DivertedWrites> diverted{};
  Attempts attempts{};
  std::optional<PieceKind> output{};  // The channel that it has to itself. See OutputOrder.
  bool has_child = false;

  const Call& planned() const { return plan.substitute ? *plan.substitute : record.head.call; }
};

}  // namespace drec
