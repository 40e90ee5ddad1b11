// Who decides which calls go wrong. The recorder knows which faults a call can have, and offers
// only those.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "drec/record.h"
#include "tracer/record/perturb/task_sight.h"

namespace drec {

struct Fault {
  enum class Kind : std::uint8_t { kEintr, kShortIo, kError, kAlloc };

  Kind kind = Kind::kError;
  int error = 0;            // Its errno, unless it is kShortIo.
  std::uint64_t count = 0;  // Of kShortIo: the most bytes that the call moves.
};

constexpr bool includes(Faults kinds, Fault::Kind kind) {
  switch (kind) {
    case Fault::Kind::kEintr:
      return kinds.eintr;
    case Fault::Kind::kShortIo:
      return kinds.short_io;
    case Fault::Kind::kError:
      return kinds.errors;
    case Fault::Kind::kAlloc:
      break;
  }
  return kinds.alloc;
}

// Whose word counts on where EINTR and short I/O can happen.
enum class Leeway {
  kPosix,
  kHealthyLinux,  // Never on a disk. Short only are reads from TCP and large nonblocking writes.
};

// A call that is about to be made.
struct Occasion {
  std::string_view call;        // "write", "malloc"
  std::vector<Fault> faults{};  // Not empty. A short one has its smallest count.
  std::uint64_t largest_count = 0;
};

// It serves one recording, on the supervisor's thread.
class FaultPolicy {
 public:
  virtual ~FaultPolicy() = default;

  virtual Leeway leeway() const = 0;
  // Calls for which this is false from the start keep their full speed. Once false, it stays so.
  virtual bool wants(Fault::Kind kind, std::string_view call) const = 0;
  // One of the occasion's faults, perhaps with a larger count, or none.
  virtual std::optional<Fault> choose(const TaskSight& task, const Occasion& occasion) = 0;
};

}  // namespace drec
