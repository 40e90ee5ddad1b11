// Instructions whose results come from outside the program, and how they stop it.
#pragma once

#include <array>
#include <csignal>
#include <optional>

#include "logformat/items.h"
#include "tracer/control/injector.h"
#include "tracer/control/remote_memory.h"

namespace drec {

// Makes cpuid fault until the next exec. False if the CPU, the kernel or a filter will not.
Result<bool> enable_cpuid_faulting(Injector& injector);

// Makes the cpuid at `site` fault in the same way, on any CPU.
Result<> plant_cpuid_trap(const RemoteMemory& memory, GuestAddress site);
bool is_cpuid_trap(const RemoteMemory& memory, GuestAddress site);

// No CPU can make xgetbv fault, so these bytes take its place: `hlt`, and then no valid opcode.
inline constexpr std::array<std::uint8_t, 3> kXgetbvInstruction{0x0f, 0x01, 0xd0};
inline constexpr std::array<std::uint8_t, 3> kXgetbvTrap{0xf4, 0xd6, 0xd0};

struct TrappedInstruction {
  item::Instruction event;
  std::uint64_t size = 0;
};

// The rdtsc, rdtscp, cpuid or xgetbv at the task's ip, with no results yet.
std::optional<TrappedInstruction> trapped_instruction(const RemoteMemory& memory,
                                                      const Registers& registers);

// The signal that all of them raise.
inline bool is_protection_fault(const siginfo_t& info) {
  return info.si_signo == SIGSEGV && info.si_code == SI_KERNEL;
}

Registers after_instruction(Registers registers, const TrappedInstruction& trapped);

// A call into the vsyscall page has already returned when its SIGSYS arrives. This makes it a call
// from an ordinary site. Nothing, if the signal is another.
std::optional<Registers> redirect_vsyscall(const siginfo_t& info, Registers registers);

}  // namespace drec
