// Why a task stopped, decoded once from its wait status.
#pragma once

#include <csignal>
#include <cstdint>
#include <variant>

#include "base/address.h"
#include "base/ids.h"

namespace drec {

struct SyscallEntry {
  bool legacy = false;  // Made by `int 0x80`.
};

struct SyscallExit {
  std::int64_t result = 0;
};

// Resuming without the signal discards it.
struct SignalArrived {
  siginfo_t info;
};

// The old address space is gone. The exec call's SyscallExit is still to come.
struct Execed {
  LiveTid former_tid{};  // A thread that is not the first has taken that one's id.
};

// Its call has made this task, which is traced too and stops before it runs.
struct Cloned {
  LiveTid child{};
};

// Job control has stopped the task.
struct GroupStop {
  int signal = 0;
};

// The supervisor has asked for it, or SIGCONT was sent. That signal itself arrives separately.
struct Interrupted {};

// It is dying, by SIGKILL too, but still has its registers, its memory and its descriptors.
struct Exiting {};

using Stop = std::variant<SyscallEntry, SyscallExit, SignalArrived, Execed, Cloned, GroupStop,
                          Interrupted, Exiting>;

// Whether the instruction at the task's ip raised the signal, so that running it again would too.
// A guest can fake such a code with rt_sigqueueinfo, so ask only if it has run since its last call.
inline bool is_fault(const siginfo_t& info) {
  const int number = info.si_signo;
  return info.si_code > 0 && (number == SIGSEGV || number == SIGBUS || number == SIGFPE ||
                              number == SIGILL || number == SIGTRAP);
}

// A step that enters a handler reports itself with this code, which no real trap has.
inline bool is_handler_entry(const siginfo_t& info) {
  return info.si_signo == SIGTRAP && info.si_code == SIGTRAP;
}

inline GuestAddress fault_address(const siginfo_t& info) {
  return GuestAddress{reinterpret_cast<std::uint64_t>(info.si_addr)};
}

}  // namespace drec
