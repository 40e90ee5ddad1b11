// Reading a call back out of the runtime, at whichever instruction of entry.S the task stopped.
#include "preload/images.h"
#include "tracer/control/guest_runtime.h"

namespace drec {
namespace {

Registers with_saved(Registers registers, const CallRegisters& saved) {
  registers.rax = saved.rax;
  registers.rdi = saved.rdi;
  registers.rsi = saved.rsi;
  registers.rdx = saved.rdx;
  registers.r10 = saved.r10;
  registers.r8 = saved.r8;
  registers.r9 = saved.r9;
  registers.rbx = saved.rbx;
  registers.rbp = saved.rbp;
  registers.r12 = saved.r12;
  registers.r13 = saved.r13;
  registers.r14 = saved.r14;
  registers.r15 = saved.r15;
  registers.rsp = saved.rsp;
  registers.rip = saved.rip;
  return registers;
}

}  // namespace

std::optional<CallInRuntime> GuestRuntime::find_call(const Registers& registers) const {
  const GuestAddress ip = registers.ip();
  if (ip < kRuntimeEntry || ip >= kRuntimeCode.end()) return std::nullopt;
  const RuntimeLandmarks& landmarks = runtime_landmarks();
  CallInRuntime call{.site = {registers}, .result = std::nullopt};
  if (ip <= landmarks.stack_switch) {
    call.site.registers.rip = registers.rcx;
    return call;
  }

  const TaskState& task = shared().task;
  call.site.registers = with_saved(registers, task.frame.registers);
  if (ip >= landmarks.frame_complete) call.site.registers.rflags = task.flags;
  if (ip > landmarks.guest_syscall && ip < landmarks.result_noted) {
    call.result = static_cast<std::int64_t>(registers.rax);
  } else if (task.frame.called != 0) {
    call.result = task.frame.result;
  }
  call.committed = call.result && shared().progress.current().events != task.frame.events_before;
  return call;
}

}  // namespace drec
