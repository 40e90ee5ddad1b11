#include "tracer/record/faults/interrupting_handlers.h"

#include <algorithm>
#include <csignal>

#include "tracer/control/code/x86_64/live_code.h"
#include "tracer/record/interruptions/continuation.h"

namespace drec {
namespace {

// The task brings the first ones on itself, outside of any wait. The last two are the C library's.
bool can_come_at_any_time(int number) {
  constexpr std::array kOthers{SIGILL, SIGTRAP, SIGABRT, SIGBUS, SIGFPE, SIGSEGV,
                               SIGSYS, SIGPIPE, SIGXFSZ, 32,     33};
  return std::ranges::count(kOthers, number) == 0;
}

// A handler for several of these cleans up and ends the program, whatever other signals it serves.
bool handles_request_to_end(const SignalActions& actions, int number) {
  constexpr std::array kRequests{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
  const auto shares_handler = [&](int request) {
    return actions.of(request).handler == actions.of(number).handler;
  };
  return std::ranges::count(kRequests, number) != 0 ||
         std::ranges::count_if(kRequests, shares_handler) > 1;
}

bool is_leaf_function(const MemoryReader& memory, GuestAddress start) {
  constexpr std::size_t kMostInstructions = 32;
  constexpr std::uint8_t kReturn = 0xc3;
  const std::vector<LiveInstruction> code =
      read_reachable_code(memory, start, {start, kPageSize}, kMostInstructions);
  const auto is_inside = [&](GuestAddress address) {
    return std::ranges::count(code, address, &LiveInstruction::address) != 0;
  };
  return !code.empty() && std::ranges::all_of(code, [&](const LiveInstruction& one) {
    if (one.kind == LiveInstruction::Kind::kComputedJump) return one.opcode == kReturn;
    return (!one.is_direct_branch() || is_inside(one.target)) &&
           (!one.falls_through() || is_inside(one.range().end()));
  });
}

}  // namespace

bool can_be_interrupted(const StoppedGuest& guest, const InCall& call, FaultRule::Interrupted how) {
  if (how == FaultRule::Interrupted::kNever) return false;
  const SignalActions& actions = *guest.task.signal_actions;
  const SignalSet blocked = temporary_mask(guest, call).value_or(guest.blocked_signals());
  for (int number = 1; number <= SignalActions::kLastSignal; ++number) {
    const SignalAction& action = actions.of(number);
    if (actions.effect_of(number) != SignalEffect::kRunsHandler || !can_come_at_any_time(number) ||
        (blocked & signal_bit(number)) != 0 ||
        (how == FaultRule::Interrupted::kUnlessRestarting && (action.flags & SA_RESTART) != 0)) {
      continue;
    }
    if (!handles_request_to_end(actions, number) ||
        is_leaf_function(guest.space.memory, GuestAddress{action.handler})) {
      return true;
    }
  }
  return false;
}

}  // namespace drec
