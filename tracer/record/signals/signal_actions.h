// What a process has asked the kernel to do with each signal.
#pragma once

#include <array>
#include <cstdint>

#include "tracer/control/task.h"

namespace drec {

// As rt_sigaction takes it.
struct SignalAction {
  static constexpr std::uint64_t kDefault = 0;
  static constexpr std::uint64_t kIgnore = 1;

  std::uint64_t handler = kDefault;
  std::uint64_t flags = 0;
  std::uint64_t restorer = 0;
  SignalSet mask = 0;
};

enum class SignalEffect { kNone, kStops, kRunsHandler, kKills };

class SignalActions {
 public:
  static constexpr int kFirstQueuedSignal = 32;
  static constexpr int kLastSignal = 64;

  // What a child of this process has after its exec.
  static SignalActions inherited();

  const SignalAction& of(int number) const { return actions_.at(number - 1); }
  void set(int number, const SignalAction& action) { actions_.at(number - 1) = action; }
  SignalEffect effect_of(int number) const;

  SignalSet not_default() const;

  void follow_exec();
  void follow_handler_entry(int number);

 private:
  std::array<SignalAction, kLastSignal> actions_;
};

}  // namespace drec
