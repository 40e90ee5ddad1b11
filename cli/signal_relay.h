// Keeping drec alive for as long as its guest is.
#pragma once

#include <csignal>
#include <utility>
#include <vector>

namespace drec::cli {

// While it exists, no signal that can be caught ends drec, except for drec's own faults. One that
// another process sent is passed on to the guest. Those from the terminal are not: the guest has
// them already. Signals that drec was started to ignore, and job control, are left alone.
// At most one may exist at a time.
class SignalRelay {
 public:
  explicit SignalRelay(int guest_pid);
  SignalRelay(const SignalRelay&) = delete;
  SignalRelay& operator=(const SignalRelay&) = delete;
  ~SignalRelay();

 private:
  std::vector<std::pair<int, struct sigaction>> replaced_;
};

}  // namespace drec::cli
