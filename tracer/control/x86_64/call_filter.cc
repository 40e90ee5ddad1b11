#include "tracer/control/x86_64/call_filter.h"

#include <linux/audit.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/error.h"
#include "base/kernel_features.h"
#include "tracer/control/filter_program.h"
#include "tracer/control/x86_64/bootstrap_pass.h"

namespace drec {
namespace {

// The kernel reports the address behind the instruction.
Range gate() {
  return Range::between(runtime_landmarks().guest_syscall, runtime_landmarks().gate_end);
}

constexpr std::uint32_t kIpLow = offsetof(seccomp_data, instruction_pointer);
constexpr std::uint32_t kIpHigh = kIpLow + 4;

sock_filter load(std::uint32_t offset) { return BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offset); }
sock_filter give(std::uint32_t verdict) { return BPF_STMT(BPF_RET | BPF_K, verdict); }

// Skips `if_true` or `if_false` instructions.
sock_filter branch(std::uint16_t test, std::uint64_t value, std::uint8_t if_true,
                   std::uint8_t if_false) {
  return {static_cast<std::uint16_t>(BPF_JMP | BPF_K | test), if_true, if_false,
          static_cast<std::uint32_t>(value)};
}

// Written out because libseccomp cannot test the instruction pointer.
FilterProgram filter_program(FilteredCalls calls) {
  if (calls == FilteredCalls::kAllOutsideGate) {
    return {load(offsetof(seccomp_data, nr)),
            branch(BPF_JEQ, SYS_memfd_create, 1, 0),
            branch(BPF_JEQ, SYS_mmap, 0, 2),
            load(offsetof(seccomp_data, args[4]) + 4),
            branch(BPF_JEQ, kBootstrapPass, 5, 0),
            load(kIpHigh),
            branch(BPF_JEQ, 0, 0, 4),
            load(kIpLow),
            branch(BPF_JGE, gate().start.value(), 0, 2),
            branch(BPF_JGE, gate().end().value(), 1, 0),
            give(SECCOMP_RET_ALLOW),
            give(SECCOMP_RET_TRAP)};
  }
  // The number comes first: the kernel then caches the verdict for all other calls.
  return {load(offsetof(seccomp_data, nr)),
          branch(BPF_JEQ, SYS_gettimeofday, 2, 0),
          branch(BPF_JEQ, SYS_time, 1, 0),
          branch(BPF_JEQ, SYS_getcpu, 0, 2),
          load(kIpHigh),
          branch(BPF_JEQ, 0xffff'ffff, 1, 0),
          give(SECCOMP_RET_ALLOW),
          give(SECCOMP_RET_TRAP)};
}

}  // namespace

Result<bool> dispatch_calls(Injector& injector) {
  if (!may_use(KernelFeature::kSyscallDispatch)) return false;
  // Since Linux 6.4 a tracer can ask for it, which saves two stops.
  constexpr int kSetDispatch = 0x4210;
  const struct {
    std::uint64_t mode, selector, start, size;
  } dispatch{PR_SYS_DISPATCH_ON, 0, gate().start.value(), gate().size};
  if (may_use(KernelFeature::kPtraceDispatch) &&
      syscall(SYS_ptrace, kSetDispatch, raw(injector.tid()), sizeof dispatch, &dispatch) == 0) {
    return true;
  }
  return DREC_TRY(injector.attempt(SYS_prctl, PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON,
                                   gate().start, gate().size, 0)) == 0;
}

Result<> install_filter(Injector& injector, const GuestRuntime& runtime, FilteredCalls calls) {
  return impose_filter(injector, runtime, filter_program(calls));
}

bool made_legacy_call(const RemoteMemory& memory, const Registers& registers) {
  constexpr std::uint16_t kInt80 = 0x80cd;
  return memory.read<std::uint16_t>(registers.ip() - kCallInstructionSize) == kInt80;
}

bool is_legacy_call_trap(const siginfo_t& info) { return info.si_arch != AUDIT_ARCH_X86_64; }

}  // namespace drec
