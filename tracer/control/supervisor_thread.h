// ptrace ties a task to the thread that traces it, so each recording and each replay gets a thread.
// That also leaves the caller's affinity, signals and other children alone.
#pragma once

#include <exception>
#include <functional>
#include <optional>

#include "base/error.h"
#include "base/thread.h"

namespace drec {

// Each stop sends the supervisor SIGCHLD. The kernel drops that unless it is handled or blocked,
// and would otherwise wake some other thread for nothing.
inline void drop_unhandled_sigchld() {
  struct sigaction action {};
  sigaction(SIGCHLD, nullptr, &action);
  if (action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN) return;
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, SIGCHLD);
  pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
}

template <typename T>
Result<T> run_on_supervisor_thread(const std::function<Result<T>()>& supervise) {
  std::optional<Result<T>> result;
  std::jthread thread = DREC_TRY(start_thread("drec", [&] {
    drop_unhandled_sigchld();
    try {
      result.emplace(supervise());
    } catch (const std::bad_alloc&) {
      result.emplace(system_failure("allocate memory", ENOMEM));
    }
  }));
  thread.join();
  return *std::move(result);
}

}  // namespace drec
