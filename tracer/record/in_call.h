// A call that the supervisor runs for a task.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "base/bytes.h"
#include "drec/result.h"
#include "preload/call_record.h"
#include "tracer/control/x86_64/call_state.h"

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
  // The substitute only waits. Once it returns, the guest makes its call again.
  bool repeats = false;
  PieceKind payload = PieceKind::kInput;
  Buffers buffers = Buffers::kAsInRow;
  std::vector<Range> further_inputs{};
  // Logs the consequences, behind the call's record. It also runs when a signal comes before or
  // during the call; the result is then an error, and the task must not be made to run.
  Conclusion conclude{};
};

// The task is at the gate, in a call that the supervisor records.
struct InCall {
  CallSite site;
  const Row* row = nullptr;
  OpenRecord record{};
  Bytes begun{};  // The part of the record that was made before the call.
  CallPlan plan{};
  bool trapped = false;  // It came from a `syscall` instruction, not through the runtime.
  // The kernel will restart the call, unless a handler runs first.
  std::optional<std::int64_t> interruption{};
};

}  // namespace drec
