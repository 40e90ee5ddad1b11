// How a recording ended.
#pragma once

#include <string>

namespace drec {

struct Ending {
  enum class Kind {
    kExited,    ///< `code` is the guest's exit status.
    kKilled,    ///< `code` is the signal that killed the guest.
    kTimedOut,  ///< drec ended the guest at its time limit. The log is whole.
    kAborted,   ///< drec could not go on; `reason` says why. The log is usable up to there.
  };

  Kind kind = Kind::kExited;
  int code = 0;
  std::string reason{};

  /// As a shell would give it: 128+N for signal N, 124 after a time-out, 125 when aborted.
  int exit_status() const;

  bool operator==(const Ending&) const = default;
};

}  // namespace drec
