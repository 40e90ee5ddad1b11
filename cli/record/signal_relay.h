// Standing in for the guest towards whoever signals drec, or waits for it.
#pragma once

#include <chrono>
#include <csignal>
#include <optional>
#include <utility>
#include <vector>

namespace drec::cli {

// While it exists, no signal that can be caught ends or stops drec, except for drec's own faults.
// One that another process sent is passed on to the guest's first process. Those from the terminal
// are not: the guest has them already. SIGCHLD, and signals that drec was started to ignore, are
// left alone. At most one may exist at a time.
class SignalRelay {
 public:
  SignalRelay(int guest_pid, std::optional<std::chrono::nanoseconds> timeout);
  SignalRelay(const SignalRelay&) = delete;
  SignalRelay& operator=(const SignalRelay&) = delete;
  ~SignalRelay();

  // For RecordOptions::on_stop. Stops drec by the same signal, until drec or the guest is
  // continued, the guest is killed, or its time is up.
  void stop_with_guest(int number) const;

  // For RecordOptions::on_linger. From now on nobody is left to pass signals to, so they act on the
  // wait: SIGTSTP stops drec here, and this is false after SIGINT, SIGTERM, SIGHUP or SIGQUIT.
  bool linger() const;

 private:
  void stop(int number, std::optional<int> guest_pid) const;
  std::optional<std::chrono::nanoseconds> time_left() const;

  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::optional<std::chrono::nanoseconds> timeout_;
  std::vector<std::pair<int, struct sigaction>> replaced_;
};

}  // namespace drec::cli
