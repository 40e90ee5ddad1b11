#include "tracer/control/x86_64/traps.h"

#include <asm/prctl.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/kernel_features.h"
#include "base/x86_64/register_numbers.h"
#include "tracer/control/x86_64/call_state.h"

namespace drec {
namespace {

using Kind = item::Instruction::Kind;

// `hlt` faults as a trapped cpuid does. Only the first byte is replaced, and no real code has a
// `hlt` before the remaining a2, so the trap is known by its bytes even where a guest has copied
// it.
constexpr std::uint8_t kHalt = 0xf4;

constexpr Range kVsyscallPage{GuestAddress{0xffff'ffff'ff60'0000}, kPageSize};

// REX, the segments, and the sizes of operand and address: they change nothing here.
bool is_idle_prefix(std::uint8_t byte) {
  return (byte & 0xf0) == 0x40 || (byte & 0xe7) == 0x26 || (byte & 0xfc) == 0x64;
}

std::optional<Kind> decode(ByteView code) {
  if (code[0] == 0x0f && code[1] == 0x31) return Kind::kRdtsc;
  if (code[0] == 0x0f && code[1] == 0x01 && code[2] == 0xf9) return Kind::kRdtscp;
  if ((code[0] == 0x0f || code[0] == kHalt) && code[1] == 0xa2) return Kind::kCpuid;
  if (std::ranges::equal(code.first(kXgetbvTrap.size()), kXgetbvTrap)) return Kind::kXgetbv;
  return std::nullopt;
}

}  // namespace

Result<bool> enable_cpuid_faulting(Injector& injector) {
  if (!may_use(KernelFeature::kCpuidFaulting)) return false;
  return DREC_TRY(injector.attempt(SYS_arch_prctl, ARCH_SET_CPUID, 0)) == 0;
}

Result<> plant_cpuid_trap(const RemoteMemory& memory, GuestAddress site) {
  return memory.write(site, bytes_of(kHalt));
}

bool is_cpuid_trap(const RemoteMemory& memory, GuestAddress site) {
  return memory.read<std::array<std::uint8_t, 2>>(site) == std::array<std::uint8_t, 2>{kHalt, 0xa2};
}

std::optional<TrappedInstruction> trapped_instruction(const RemoteMemory& memory,
                                                      const Registers& registers) {
  std::array<std::uint8_t, 16> code{};
  memory.read_some(registers.ip(), code);
  const std::size_t prefixes =
      std::find_if_not(code.begin(), code.end() - 3, is_idle_prefix) - code.begin();
  const std::optional<Kind> kind = decode(ByteView{code}.subspan(prefixes));
  if (!kind) return std::nullopt;
  // The real instruction faults too, if it is asked for a register that does not exist.
  if (kind == Kind::kXgetbv && static_cast<std::uint32_t>(registers.rcx) > 1) return std::nullopt;
  item::Instruction instruction{.kind = *kind, .address = registers.ip()};
  if (kind == Kind::kCpuid) {
    instruction.leaf = static_cast<std::uint32_t>(registers.rax);
    instruction.subleaf = static_cast<std::uint32_t>(registers.rcx);
  }
  return TrappedInstruction{instruction,
                            prefixes + (kind == Kind::kRdtsc || kind == Kind::kCpuid ? 2 : 3)};
}

Registers after_instruction(Registers registers, const TrappedInstruction& trapped) {
  const item::Instruction& instruction = trapped.event;
  registers.rflags &= ~kResumeFlag;
  registers.rip += trapped.size;
  registers.rax = instruction.eax;
  registers.rdx = instruction.edx;
  if (instruction.kind == Kind::kRdtscp || instruction.kind == Kind::kCpuid)
    registers.rcx = instruction.ecx;
  if (instruction.kind == Kind::kCpuid) registers.rbx = instruction.ebx;
  return about_to_run(registers);
}

std::optional<Registers> redirect_vsyscall(const siginfo_t& info, Registers registers) {
  const GuestAddress called{reinterpret_cast<std::uint64_t>(info.si_call_addr)};
  if (info.si_signo != SIGSYS || info.si_code <= 0 || !kVsyscallPage.contains(called)) {
    return std::nullopt;
  }
  registers.rax = info.si_syscall;
  registers.rip = DREC_VSYSCALL_SITE;
  registers.rsp -= sizeof(std::uint64_t);  // The return address is still there.
  return registers;
}

}  // namespace drec
