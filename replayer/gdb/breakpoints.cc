#include "replayer/gdb/breakpoints.h"

#include <algorithm>

#include "replayer/gdb/condition.h"
#include "replayer/gdb/x86_64/condition_filter.h"

namespace drec::gdb {

void Breakpoints::set(GuestAddress address, Owner owner, std::optional<Conditions> conditions) {
  std::map<Owner, Conditions>& here = breakpoints_[address];
  here.erase(owner);
  if (conditions) here[owner] = *std::move(conditions);
  if (here.empty()) {
    breakpoints_.erase(address);
    return timeline_.remove_breakpoint(address);
  }
  // gdb judges each reported hit again, so it also gets those that cannot be judged here.
  std::vector<Condition> all;
  for (const auto& [each, bytecodes] : here) {
    if (bytecodes.empty()) return timeline_.add_breakpoint(address);
    for (const std::string& bytecode : bytecodes) {
      std::optional<Condition> condition = Condition::parse(bytecode);
      if (!condition) return timeline_.add_breakpoint(address);
      all.push_back(*std::move(condition));
    }
  }
  const auto may_hold = [all](const Registers& registers, const MemoryReader& memory) {
    return std::ranges::any_of(
        all, [&](const Condition& one) { return one.evaluate(registers, memory) != 0; });
  };
  timeline_.add_breakpoint(address, may_hold, compile_filter(all));
}

void Breakpoints::change(const request::ChangeBreakpoint& request) {
  set(request.address, request.is_hardware ? Owner::kHardware : Owner::kSoftware,
      request.insert ? std::optional{request.conditions} : std::nullopt);
}

void Breakpoints::change(const request::ChangeWatchpoint& request) {
  using enum Watchpoint::Kind;
  const Watchpoint::Kind kind = !request.on_read ? kWrite : request.on_write ? kAccess : kRead;
  const Watchpoint watchpoint{request.range, kind};
  std::erase(watchpoints_, watchpoint);
  if (!request.insert) return timeline_.remove_watchpoint(watchpoint);
  watchpoints_.push_back(watchpoint);
  timeline_.add_watchpoint(watchpoint);
}

void Breakpoints::remove_all() {
  for (const auto& [address, owners] : breakpoints_) timeline_.remove_breakpoint(address);
  for (const Watchpoint& watchpoint : watchpoints_) timeline_.remove_watchpoint(watchpoint);
  breakpoints_.clear();
  watchpoints_.clear();
}

void Breakpoints::set_stand_in(std::optional<GuestAddress> address) {
  if (stand_in_) set(*stand_in_, Owner::kStandIn, std::nullopt);
  stand_in_ = address;
  if (stand_in_) set(*stand_in_, Owner::kStandIn, Conditions{});
}

bool Breakpoints::is_only_hardware(GuestAddress address) const {
  const auto here = breakpoints_.find(address);
  return here != breakpoints_.end() && here->second.size() == 1 &&
         here->second.contains(Owner::kHardware);
}

}  // namespace drec::gdb
