// Making a stopped task issue system calls for drec.
#pragma once

#include <concepts>
#include <string_view>

#include "preload/images.h"
#include "syscalls/call.h"
#include "tracer/control/task.h"

namespace drec {

// While it lives, the task's signals stay pending. Afterwards the task has its registers and its
// mask back, but a signal that it had stopped for is gone. Only for calls that do not block.
class Injector {
 public:
  explicit Injector(StoppedTask& task, GuestAddress instruction = runtime_landmarks().own_syscall)
      : task_(task), instruction_(instruction) {}
  Injector(const Injector&) = delete;
  Injector& operator=(const Injector&) = delete;
  ~Injector();

  LiveTid tid() const { return task_.tid(); }

  // The call's own result, which may be -errno.
  template <typename... Args>
  Result<std::int64_t> attempt(std::uint32_t number, Args... args) {
    return issue({number, {to_argument(args)...}});
  }

  // The same, but a failure of the call is an error: "cannot <doing>: ...".
  template <typename... Args>
  Result<std::uint64_t> require(std::string_view doing, std::uint32_t number, Args... args) {
    return successful(doing, attempt(number, args...));
  }

  // Takes a signal out of the task's queue. That of a deleted timer looks pending, but is not.
  Result<std::optional<siginfo_t>> take_pending_signal(int number);

  // Leaves the task as if it had stopped for this signal, without running it. It comes last.
  Result<> stop_for_signal(const siginfo_t& info);

 private:
  struct Saved {
    Registers registers;
    SignalSet blocked_signals;
  };

  static std::uint64_t to_argument(GuestAddress address) { return address.value(); }
  static std::uint64_t to_argument(auto number) { return static_cast<std::uint64_t>(number); }
  static Result<std::uint64_t> successful(std::string_view doing,
                                          const Result<std::int64_t>& result);

  Result<> save();
  Result<Stop> run_to_next_stop();
  Result<std::int64_t> issue(const Call& call);

  StoppedTask& task_;
  GuestAddress instruction_;
  std::optional<Saved> saved_;
  bool owes_sigstop_ = false;
};

}  // namespace drec
