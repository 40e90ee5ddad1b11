#include "tracer/control/x86_64/traps.h"

#include <asm/prctl.h>
#include <sys/syscall.h>

#include <array>

#include "base/error.h"
#include "base/kernel_features.h"
#include "tracer/control/x86_64/call_state.h"

namespace drec {
namespace {

using Kind = item::Instruction::Kind;

// `hlt` faults as a trapped cpuid does. Only the first byte is replaced, and no real code has a
// `hlt` before the remaining a2, so the trap is known by its bytes even where a guest has copied
// it.
constexpr std::uint8_t kHalt = 0xf4;

constexpr Range kVsyscallPage{GuestAddress{0xffff'ffff'ff60'0000}, kPageSize};

std::optional<Kind> decode(const std::array<std::uint8_t, 3>& code) {
  if (code[0] == 0x0f && code[1] == 0x31) return Kind::kRdtsc;
  if (code[0] == 0x0f && code[1] == 0x01 && code[2] == 0xf9) return Kind::kRdtscp;
  if ((code[0] == 0x0f || code[0] == kHalt) && code[1] == 0xa2) return Kind::kCpuid;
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

std::optional<item::Instruction> trapped_instruction(const RemoteMemory& memory,
                                                     const Registers& registers) {
  std::array<std::uint8_t, 3> code{};
  memory.read_some(registers.ip(), code);
  const std::optional<Kind> kind = decode(code);
  if (!kind) return std::nullopt;
  item::Instruction instruction{.kind = *kind, .address = registers.ip()};
  if (kind == Kind::kCpuid) {
    instruction.leaf = static_cast<std::uint32_t>(registers.rax);
    instruction.subleaf = static_cast<std::uint32_t>(registers.rcx);
  }
  return instruction;
}

Registers after_instruction(Registers registers, const item::Instruction& instruction) {
  constexpr std::uint64_t kResumeFlag = 1 << 16;  // Set by the fault.
  registers.rflags &= ~kResumeFlag;
  registers.rip += instruction.kind == Kind::kRdtscp ? 3 : 2;
  registers.rax = instruction.eax;
  registers.rdx = instruction.edx;
  if (instruction.kind != Kind::kRdtsc) registers.rcx = instruction.ecx;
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
