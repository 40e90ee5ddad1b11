#include "tracer/control/x86_64/call_state.h"

#include <asm/prctl.h>

#include "hashcheck/x86_64/call_registers.h"
#include "syscalls/x86_64/legacy_calls.h"

namespace drec {

Call requested_call(const CallSite& site) {
  const Registers& r = site.registers;
  if (!site.legacy) return CallRegisters::of(r).call();
  const auto number = static_cast<std::uint32_t>(r.rax);
  Call call{translate_legacy_call(number).value_or(number | kUntranslatedCall),
            {r.rbx, r.rcx, r.rdx, r.rsi, r.rdi, r.rbp}};
  for (std::uint64_t& argument : call.args) argument = static_cast<std::uint32_t>(argument);
  return call;
}

Registers with_segment_base(Registers registers, const Call& call) {
  const bool is_fs = static_cast<int>(call.args[0]) == ARCH_SET_FS;
  (is_fs ? registers.fs_base : registers.gs_base) = call.args[1];
  (is_fs ? registers.fs : registers.gs) = 0;
  return registers;
}

}  // namespace drec
