#include "replayer/timeline/x86_64/patches.h"

#include <algorithm>
#include <cstring>

#include "tracer/control/x86_64/instructions.h"
#include "tracer/control/x86_64/traps.h"

namespace drec {
namespace {

template <typename Sorted>
auto within(Sorted& sorted, Range range) {
  return std::pair{sorted.lower_bound(range.start),
                   sorted.lower_bound(std::max(range.start, range.end()))};
}

bool has_any(const auto& sorted, Range range) {
  const auto [first, last] = within(sorted, range);
  return first != last;
}

void put_back(const std::map<GuestAddress, std::uint8_t>& originals, GuestAddress address,
              MutableByteView bytes) {
  for (auto [one, last] = within(originals, {address, bytes.size()}); one != last; ++one) {
    bytes[one->first - address] = one->second;
  }
}

bool is_call_stub(const item::WriteMemory& write) {
  constexpr std::size_t kJumpToRuntime = 9;
  const Bytes model = call_stub({}, {}, {});
  return write.bytes.size() >= model.size() &&
         std::ranges::equal(ByteView{write.bytes}.last(kJumpToRuntime),
                            ByteView{model}.last(kJumpToRuntime));
}

bool is_resolver_stub(const item::WriteMemory& write) {
  const ByteView bytes = write.bytes;
  if (bytes.size() < 2 * kJumpSize) return false;
  std::int32_t distance = 0;
  std::memcpy(&distance, bytes.last(sizeof distance).data(), sizeof distance);
  return write.bytes == resolver_stub(write.address, bytes.first(kJumpSize),
                                      write.address + bytes.size() + distance);
}

bool leads_to(const item::WriteMemory& write, GuestAddress target) {
  if (write.bytes.size() >= kJumpSize) {
    return write.bytes == padded_jump(write.address, target, write.bytes.size());
  }
  constexpr std::uint64_t kShortReach = 128;
  return Range{write.address + 2 - kShortReach, 2 * kShortReach}.contains(target) &&
         write.bytes == short_jump(write.address, target);
}

}  // namespace

std::vector<Range> ranges_changed_by(const Item& item) {
  if (const auto* write = std::get_if<item::WriteMemory>(&item)) {
    return {{write->address, write->bytes.size()}};
  }
  if (const auto* map = std::get_if<item::MapMemory>(&item)) return {map->range};
  if (const auto* unmap = std::get_if<item::UnmapMemory>(&item)) return {unmap->range};
  if (const auto* protect = std::get_if<item::ProtectMemory>(&item)) return {protect->range};
  if (const auto* discard = std::get_if<item::DiscardMemory>(&item)) return {discard->range};
  if (const auto* remap = std::get_if<item::RemapMemory>(&item)) return {remap->from, remap->to};
  std::vector<Range> sites;
  if (const auto* cpuid = std::get_if<item::CpuidSites>(&item)) {
    for (const GuestAddress site : cpuid->addresses) sites.push_back({site, 1});
  }
  return sites;
}

void Patches::follow(const Item& item, const RemoteMemory& memory) {
  if (const auto* write = std::get_if<item::WriteMemory>(&item)) {
    follow_write(*write, memory);
  } else if (const auto* cpuid = std::get_if<item::CpuidSites>(&item)) {
    change().cpuids.insert(cpuid->addresses.begin(), cpuid->addresses.end());
  } else if (!std::holds_alternative<item::ProtectMemory>(item)) {
    for (const Range range : ranges_changed_by(item)) forget(range);
  }
}

void Patches::follow_write(const item::WriteMemory& write, const RemoteMemory& memory) {
  const Range range{write.address, write.bytes.size()};
  const GuestAddress last_part = std::exchange(last_part_, {});
  forget(range);
  if (range.size > kMaxStubSize) return;
  if (std::ranges::equal(write.bytes, kXgetbvTrap)) {
    for (std::size_t at = 0; at < range.size; ++at) {
      change().xgetbv_bytes[write.address + at] = kXgetbvInstruction[at];
    }
  } else if (is_call_stub(write) || is_resolver_stub(write)) {
    is_for_resolver_ = !is_call_stub(write);
    change().stubs.insert(last_part_ = write.address);
  } else if (!last_part.is_null() && leads_to(write, last_part)) {
    GuestAddress address = last_part_ = write.address;
    if (is_for_resolver_) change().resolvers.insert(address);
    for (const std::uint8_t byte : memory.read_some(range)) {
      change().originals[std::exchange(address, address + 1)] = byte;
    }
  }
}

void Patches::forget(Range range) {
  const auto erase_in = [&](auto member) {
    if (!has_any((*known_).*member, range)) return;
    auto& sorted = change().*member;
    const auto [first, last] = within(sorted, range);
    sorted.erase(first, last);
  };
  erase_in(&Known::originals);
  erase_in(&Known::cpuids);
  erase_in(&Known::xgetbv_bytes);
  erase_in(&Known::resolvers);
  erase_in(&Known::stubs);
}

Patches::Known& Patches::change() {
  if (known_.use_count() > 1) known_ = std::make_shared<Known>(*known_);
  return *known_;
}

void Patches::hide_jumps(GuestAddress address, MutableByteView bytes) const {
  put_back(known_->originals, address, bytes);
}

void Patches::hide_traps(GuestAddress address, MutableByteView bytes) const {
  put_back(known_->xgetbv_bytes, address, bytes);
  constexpr std::uint8_t kHalt = 0xf4, kFirstOfCpuid = 0x0f;
  for (auto [site, last] = within(known_->cpuids, {address, bytes.size()}); site != last; ++site) {
    if (bytes[*site - address] == kHalt) bytes[*site - address] = kFirstOfCpuid;
  }
}

std::vector<GuestAddress> Patches::resolvers_within(Range range) const {
  const auto [first, last] = within(known_->resolvers, range);
  return {first, last};
}

bool Patches::holds_stubs(Range range) const { return has_any(known_->stubs, range); }

}  // namespace drec
