#include "tracer/record/perturb/breakpoints.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "tracer/record/perturb/x86_64/breakpoint_instruction.h"

namespace drec {

void Breakpoints::inherit(const Breakpoints& parent) {
  planted_ = parent.planted_;
  memory_.overlay() = parent.memory_.overlay();
}

Result<> Breakpoints::plant(GuestAddress address, std::uint8_t expected, Breakpoint breakpoint) {
  if (planted_.contains(address) || memory_.read<std::uint8_t>(address) != expected) return {};
  DREC_TRY(store(address, kBreakpointInstruction));
  planted_[address] = breakpoint;
  memory_.overlay()[address] = expected;
  return {};
}

Result<> Breakpoints::remove(Range range) {
  for (auto next = planted_.lower_bound(range.start);
       next != planted_.end() && next->first - range.start < range.size;
       next = planted_.erase(next)) {
    DREC_TRY(store(next->first, memory_.overlay().extract(next->first).mapped()));
  }
  return {};
}

const Breakpoint* Breakpoints::at(GuestAddress address) const {
  const auto found = planted_.find(address);
  return found != planted_.end() ? &found->second : nullptr;
}

Result<> Breakpoints::lift(GuestAddress address) {
  lifted_ = address;
  return store(address, memory_.overlay().at(address));
}

Result<> Breakpoints::put_back() {
  const std::optional<GuestAddress> address = std::exchange(lifted_, std::nullopt);
  return address && planted_.contains(*address) ? store(*address, kBreakpointInstruction)
                                                : Result<>{};
}

Result<> Breakpoints::store(GuestAddress address, std::uint8_t byte) const {
  return memory_.file().write_at(address.value(), bytes_of(byte));
}

}  // namespace drec
