// Waking drec when the guest that it has stopped with needs it again.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <optional>
#include <string>

namespace drec::cli {

// A guest that is continued or killed by its pid cannot go on without its supervisor, and the
// kernel does not wake a stopped tracer for that. So while this exists, a child process watches the
// guest, and sends drec SIGCONT then, or once `patience` is over. Create it with all signals
// blocked.
class StopWatcher {
 public:
  // Without a guest, only the time counts.
  StopWatcher(std::optional<pid_t> guest, std::optional<std::chrono::nanoseconds> patience);
  StopWatcher(const StopWatcher&) = delete;
  StopWatcher& operator=(const StopWatcher&) = delete;
  ~StopWatcher();

  // Negative if no process could be started.
  pid_t pid() const { return pid_; }

  // Whether the guest has been continued or killed since it stopped.
  bool stop_is_over() const;

 private:
  [[noreturn]] void watch(pid_t drec, std::optional<std::chrono::nanoseconds> patience) const;

  std::string status_file_;  // Empty without a guest.
  pid_t pid_ = -1;
};

}  // namespace drec::cli
