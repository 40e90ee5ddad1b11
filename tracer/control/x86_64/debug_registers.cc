#include "tracer/control/x86_64/debug_registers.h"

#include <sys/ptrace.h>
#include <sys/user.h>

#include <algorithm>
#include <bit>
#include <cstddef>

#include "base/kernel_features.h"

namespace drec {
namespace {

constexpr int kSlots = 4;
constexpr int kControl = 7;

constexpr std::uint64_t kOnExecution = 0;
constexpr std::uint64_t kOnAccess = 3;

bool write_register(const StoppedTask& task, int number, std::uint64_t value) {
  return may_use(KernelFeature::kDebugRegisters) &&
         ptrace(PTRACE_POKEUSER, raw(task.tid()),
                offsetof(user, u_debugreg) + number * sizeof value, value) == 0;
}

// `size` is 1, 2 or 4.
std::uint64_t enabling(int slot, std::uint64_t condition, std::uint64_t size) {
  return std::uint64_t{1} << (2 * slot) | (condition | (size - 1) << 2) << (16 + 4 * slot);
}

}  // namespace

bool set_hardware_breakpoint(const StoppedTask& task, GuestAddress instruction) {
  clear_debug_registers(task);
  return write_register(task, 0, instruction.value()) &&
         write_register(task, kControl, enabling(0, kOnExecution, 1));
}

bool set_hardware_watchpoint(const StoppedTask& task, Range bytes) {
  clear_debug_registers(task);  // The kernel checks a new address against the slot's size.
  std::uint64_t control = 0;
  for (int slot = 0; !bytes.empty(); ++slot) {
    if (slot == kSlots || !write_register(task, slot, bytes.start.value())) return false;
    const std::uint64_t alignment = std::uint64_t{1} << std::countr_zero(bytes.start.value() | 4);
    const std::uint64_t size = std::min(alignment, std::bit_floor(bytes.size));
    control |= enabling(slot, kOnAccess, size);
    bytes = Range::between(bytes.start + size, bytes.end());
  }
  return write_register(task, kControl, control);
}

void clear_debug_registers(const StoppedTask& task) { write_register(task, kControl, 0); }

}  // namespace drec
