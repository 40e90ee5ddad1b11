#include "tracer/control/x86_64/debug_registers.h"

#include <sys/ptrace.h>
#include <sys/user.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <vector>

#include "base/kernel_features.h"

namespace drec {
namespace {

constexpr int kSlots = 4;
constexpr int kStatus = 6;
constexpr int kControl = 7;

constexpr std::uint64_t kOnExecution = 0;
constexpr std::uint64_t kOnWrite = 1;
constexpr std::uint64_t kOnAccess = 3;

bool write_register(const StoppedTask& task, int number, std::uint64_t value) {
  return may_use(KernelFeature::kDebugRegisters) &&
         ptrace(PTRACE_POKEUSER, raw(task.tid()),
                offsetof(user, u_debugreg) + number * sizeof value, value) == 0;
}

// `size` is 1, 2, 4 or 8.
std::uint64_t enabling(int slot, std::uint64_t condition, std::uint64_t size) {
  const std::uint64_t length = size == 8 ? 2 : size - 1;
  return std::uint64_t{1} << (2 * slot) | (condition | length << 2) << (16 + 4 * slot);
}

struct Slot {
  Range bytes;
  std::size_t owner;
};

// One more than there are, if that is not enough.
std::vector<Slot> divide_into_slots(std::span<const WatchedBytes> watched) {
  std::vector<Slot> slots;
  for (std::size_t owner = 0; owner < watched.size(); ++owner) {
    for (Range rest = watched[owner].bytes; !rest.empty() && std::ssize(slots) <= kSlots;) {
      const std::uint64_t alignment = std::uint64_t{1} << std::countr_zero(rest.start.value() | 8);
      const std::uint64_t size = std::min(alignment, std::bit_floor(rest.size));
      slots.push_back({{rest.start, size}, owner});
      rest = {rest.start + size, rest.size - size};
    }
  }
  return slots;
}

}  // namespace

bool set_hardware_breakpoint(const StoppedTask& task, GuestAddress instruction) {
  clear_debug_registers(task);
  return write_register(task, 0, instruction.value()) &&
         write_register(task, kControl, enabling(0, kOnExecution, 1));
}

bool set_hardware_watchpoint(const StoppedTask& task, Range bytes) {
  return set_hardware_watchpoints(task, std::array{WatchedBytes{bytes}});
}

bool set_hardware_watchpoints(const StoppedTask& task, std::span<const WatchedBytes> watched) {
  clear_debug_registers(task);  // The kernel checks a new address against the slot's size.
  std::uint64_t control = 0;
  int slot = 0;
  for (const auto& [bytes, owner] : divide_into_slots(watched)) {
    if (slot == kSlots || !write_register(task, slot, bytes.start.value())) return false;
    control |= enabling(slot++, watched[owner].traps_reads ? kOnAccess : kOnWrite, bytes.size);
  }
  return write_register(task, kControl, control);
}

unsigned hardware_watchpoints_hit(const StoppedTask& task, std::span<const WatchedBytes> watched) {
  long status = ptrace(PTRACE_PEEKUSER, raw(task.tid()),
                       offsetof(user, u_debugreg) + kStatus * sizeof(long), nullptr);
  unsigned hit = 0;
  for (const Slot& slot : divide_into_slots(watched)) {
    if ((status & 1) != 0) hit |= 1U << slot.owner;
    status >>= 1;
  }
  return hit;
}

void clear_debug_registers(const StoppedTask& task) { write_register(task, kControl, 0); }

}  // namespace drec
