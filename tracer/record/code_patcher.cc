#include "tracer/record/code_patcher.h"

#include <sys/mman.h>
#include <sys/syscall.h>

#include <algorithm>

#include "base/error.h"
#include "base/process_maps.h"
#include "tracer/control/injector.h"
#include "tracer/control/x86_64/instructions.h"
#include "tracer/record/address_space.h"

namespace drec {
namespace {

// A patch costs about as much as three slow calls.
constexpr std::uint64_t kHot = 4;
// A site that is still slow is being entered at the `syscall` itself.
constexpr std::uint64_t kStillHot = 4 * kHot;

constexpr std::uint64_t kStubAreaSize = 4 * kPageSize;
constexpr int kStubProtection = PROT_READ | PROT_EXEC;

// Below the code, since the break grows upwards. Small holes and the pages next to a mapping are
// left alone: a guest may have unmapped them on purpose, as guards.
std::optional<Range> find_stub_area(const std::vector<MapsEntry>& maps, GuestAddress near) {
  constexpr std::uint64_t kMargin = 64 * kPageSize;
  std::optional<Range> nearest;
  GuestAddress free_from{kMargin};
  for (const MapsEntry& entry : maps) {
    if (entry.range.start > near) break;
    if (Range::between(free_from, entry.range.start).size >= 2 * kMargin + kStubAreaSize) {
      nearest = Range{entry.range.start - kMargin - kStubAreaSize, kStubAreaSize};
    }
    free_from = entry.range.end();
  }
  return nearest && within_reach(nearest->start, near) ? nearest : std::nullopt;
}

}  // namespace

void CodePatcher::inherit(const CodePatcher& parent) {
  program_ = parent.program_;
  patches_ = parent.patches_;
  stub_areas_ = parent.stub_areas_;
  resolvers_ = parent.resolvers_;
}

Result<> CodePatcher::note_slow_call(StoppedTask& task, GuestAddress site) {
  const FileMapping* mapping = space_.mappings.find(site);
  if (mapping == nullptr) return {};
  const std::uint64_t count = ++slow_calls_[site];
  if (count != kHot && count != kStillHot) return {};
  if (DREC_TRY(patch_call(task, site, count)) && program_) {
    files_.at(mapping->file).hot_sites[*program_].insert(mapping->offset_of(site));
  }
  return {};
}

Result<> CodePatcher::patch_known_sites(StoppedTask& task, const FileMapping& mapping) {
  const auto& by_program = files_.at(mapping.file).hot_sites;
  const auto known = program_ ? by_program.find(*program_) : by_program.end();
  if (known == by_program.end()) return {};
  for (const std::uint64_t offset : known->second) {
    const GuestAddress site = mapping.address_of(offset);
    if (mapping.range.contains(site) && slow_calls_.try_emplace(site, kHot).second) {
      DREC_TRY(patch_call(task, site, kHot));
    }
  }
  return {};
}

Result<bool> CodePatcher::patch_call(StoppedTask& task, GuestAddress site,
                                     std::uint64_t slow_calls) {
  const std::optional<Place> place = find_patchable(site);
  if (!place || !is_untouched(*place, place->offset, kCallInstructionSize)) return false;
  if (slow_calls == kHot && DREC_TRY(replace_previous_instruction(task, *place))) return true;
  return jump_through_padding(task, *place);
}

bool CodePatcher::note_cold_call(GuestAddress site) {
  if (space_.mappings.find(site) == nullptr) return true;
  std::uint64_t& count = slow_calls_[site];
  if (count + 1 == kHot || count + 1 == kStillHot) return false;
  ++count;
  return true;
}

Result<> CodePatcher::patch_resolver(StoppedTask& task, GuestAddress restore) {
  const std::optional<Place> place = find_patchable(restore);
  if (!place || !is_untouched(*place, place->offset, kJumpSize)) return {};
  const std::optional<GuestAddress> stub = DREC_TRY(allocate_stub(task, restore));
  if (!stub) return {};
  constexpr std::uint64_t kSaveToRestore = 32;
  resolvers_.push_back(Range::between(restore - kSaveToRestore, restore + 1));
  const Bytes instruction = place->code.read(place->offset, kJumpSize);
  return apply({*stub, resolver_stub(*stub, instruction, restore + kJumpSize)},
               {{restore, jump(restore, *stub)}});
}

Result<> CodePatcher::vacate(StoppedTask& task, Range range) {
  DREC_TRY(space_.breakpoints.remove(range));
  slow_calls_.erase(slow_calls_.lower_bound(range.start),
                    slow_calls_.lower_bound(std::max(range.start, range.end())));
  const auto is_in_the_way = [&](const StubArea& area) { return area.range.overlaps(range); };
  const auto must_go = [&](const Patch& patch) {
    const auto is_inside = [&](const Edit& edit) {
      return range.overlaps({edit.address, edit.bytes.size()});
    };
    const auto takes_stub_away = [&](const StubArea& area) {
      return is_in_the_way(area) && area.range.contains(patch.stub);
    };
    return std::any_of(patch.originals.begin(), patch.originals.end(), is_inside) ||
           std::any_of(stub_areas_.begin(), stub_areas_.end(), takes_stub_away);
  };

  for (const Patch& patch : patches_) {
    if (!must_go(patch)) continue;
    for (const Edit& edit : patch.originals) DREC_TRY(space_.edit(edit.address, edit.bytes));
    slow_calls_.clear();  // So that the site can prove hot again.
  }
  std::erase_if(patches_, must_go);

  Injector injector{task};
  for (const StubArea& area : stub_areas_) {
    if (!is_in_the_way(area)) continue;
    DREC_TRY(injector.require("unmap drec's stubs", SYS_munmap, area.range.start, area.range.size));
    space_.log(item::UnmapMemory{area.range});
  }
  std::erase_if(stub_areas_, is_in_the_way);
  return {};
}

bool CodePatcher::is_in_resolver(GuestAddress address) const {
  return std::ranges::any_of(resolvers_, [&](Range code) { return code.contains(address); });
}

bool CodePatcher::is_detour(GuestAddress ip) const {
  const auto holds_ip = [&](const StubArea& area) { return area.range.contains(ip); };
  const auto pads_at_ip = [&](const Patch& patch) {
    return patch.originals.size() > 1 && patch.originals.front().address == ip;
  };
  return kRuntimeArea.contains(ip) || std::ranges::any_of(stub_areas_, holds_ip) ||
         std::ranges::any_of(patches_, pads_at_ip) || is_in_resolver(ip);
}

bool CodePatcher::is_in_detour(const Registers& registers) const {
  if (is_detour(registers.ip())) return true;
  std::array<GuestAddress, 256> stack{};  // Looking a symbol up takes less than half of this.
  if (!resolvers_.empty()) space_.memory.read_some(registers.sp(), mutable_bytes_of(stack));
  return std::ranges::any_of(stack, [&](GuestAddress word) { return is_in_resolver(word); });
}

std::optional<CodePatcher::Place> CodePatcher::find_patchable(GuestAddress address) {
  const FileMapping* mapping = space_.mappings.find(address);
  if (mapping == nullptr || mapping->shared || (mapping->protection & PROT_WRITE) != 0) {
    return std::nullopt;
  }
  std::optional<CodeFile>& code = files_.at(mapping->file).code;
  if (!code) return std::nullopt;
  return Place{*mapping, *code, mapping->offset_of(address)};
}

// The file was analysed, so neither the guest nor an earlier patch may have changed these bytes.
bool CodePatcher::is_untouched(const Place& place, std::uint64_t offset, std::uint64_t size) const {
  const Range range{place.mapping.address_of(offset), size};
  return place.mapping.range.intersection(range) == range &&
         space_.memory.read_some(range) == place.code.read(offset, size);
}

Result<bool> CodePatcher::replace_previous_instruction(StoppedTask& task, const Place& place) {
  const auto previous = place.code.instruction_before_call(place.offset);
  if (!previous || !is_untouched(place, previous->offset, previous->bytes.size())) return false;
  const GuestAddress from = place.mapping.address_of(previous->offset);
  const GuestAddress behind_call = place.mapping.address_of(place.offset) + kCallInstructionSize;
  const std::optional<GuestAddress> stub = DREC_TRY(allocate_stub(task, from));
  if (!stub) return false;
  DREC_TRY(apply({*stub, call_stub(*stub, previous->bytes, behind_call)},
                 {{from, padded_jump(from, *stub, previous->bytes.size())}}));
  return true;
}

Result<bool> CodePatcher::jump_through_padding(StoppedTask& task, const Place& place) {
  const GuestAddress site = place.mapping.address_of(place.offset);
  for (const std::uint64_t offset : place.code.padding_near_call(place.offset)) {
    if (!is_untouched(place, offset, kJumpSize)) continue;
    const GuestAddress padding = place.mapping.address_of(offset);
    const std::optional<GuestAddress> stub = DREC_TRY(allocate_stub(task, site));
    if (!stub) return false;
    DREC_TRY(apply({*stub, call_stub(*stub, {}, site + kCallInstructionSize)},
                   {{padding, jump(padding, *stub)}, {site, short_jump(site, padding)}}));
    return true;
  }
  return false;
}

Result<std::optional<GuestAddress>> CodePatcher::allocate_stub(StoppedTask& task,
                                                               GuestAddress near) {
  auto area = std::find_if(stub_areas_.begin(), stub_areas_.end(), [&](const StubArea& known) {
    return known.used < known.range.size && within_reach(known.range.start, near);
  });
  if (area == stub_areas_.end()) {
    const std::optional<Range> range = find_stub_area(DREC_TRY(read_maps(task.tid())), near);
    if (!range) return std::optional<GuestAddress>{};
    const std::int64_t mapped =
        DREC_TRY(Injector{task}.attempt(SYS_mmap, range->start, range->size, kStubProtection,
                                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0));
    if (is_error(mapped)) return std::optional<GuestAddress>{};
    space_.log(item::MapMemory{*range, kStubProtection});
    area = stub_areas_.insert(area, {*range});
  }
  return std::optional{area->range.start + std::exchange(area->used, area->used + kMaxStubSize)};
}

Result<> CodePatcher::apply(const Edit& stub, const std::vector<Edit>& edits) {
  DREC_TRY(space_.edit(stub.address, stub.bytes));
  Patch& patch = patches_.emplace_back(Patch{stub.address, {}});
  for (const auto& [address, bytes] : edits) {
    patch.originals.push_back({address, space_.memory.read_some({address, bytes.size()})});
    DREC_TRY(space_.edit(address, bytes));
  }
  return {};
}

}  // namespace drec
