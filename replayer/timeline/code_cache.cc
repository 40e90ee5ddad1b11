#include "replayer/timeline/code_cache.h"

#include <algorithm>
#include <cstring>

#include "base/error.h"
#include "replayer/search/x86_64/probe_code.h"
#include "tracer/control/x86_64/instructions.h"

namespace drec {
namespace {

// Beyond the one that is asked for. About as many cost as much as the stop that they may save.
constexpr std::size_t kInstructionsAhead = 48;
// More than a page of code can take.
constexpr std::uint64_t kReserve = std::uint64_t{4} << 20;
constexpr std::uint64_t kExitSize = 16;
constexpr std::uint64_t kHookJumps = 16;
constexpr std::uint64_t kHookSize = kHookJumps + kMostProbeBytes;

}  // namespace

CodeCache::CodeCache(CacheMemory memory) : memory_(std::move(memory)) {
  CacheTables& tables = memory_.tables();
  tables.no_landing.fill(kTrapInstruction);
  tables.watch_test_address =
      (memory_.tables_address() + offsetof(CacheTables, watch_test)).value();
  clear();
}

void CodeCache::clear() {
  memory_.tables().landings.fill(
      (memory_.tables_address() + offsetof(CacheTables, no_landing)).value());
  arenas_.clear();
  for (const Range range : memory_.arenas()) {
    arenas_.push_back({range, range.start + kHookSize, range.end(), {}, {}});
  }
  translations_.clear();
  by_original_.clear();
  jumps_by_target_.clear();
  targets_to_update_.clear();
  landings_.clear();
  pages_.clear();
  suspects_.clear();
  under_breakpoints_.clear();
}

void CodeCache::suspect(Range range) {
  for (auto page = pages_.lower_bound(range.start.page_start());
       page != pages_.end() && page->first < range.end(); ++page) {
    suspects_.insert(page->first);
  }
}

Result<> CodeCache::review_suspects(GuestCode& guest) {
  for (const GuestAddress start : std::exchange(suspects_, {})) {
    const auto page = pages_.find(start);
    if (page != pages_.end() && DREC_TRY(guest.page_at(start)) != page->second.code) {
      drop_page(start);
    }
  }
  return {};
}

Result<CodeCache::Page*> CodeCache::page_of(GuestCode& guest, GuestAddress address) {
  const GuestAddress start = address.page_start();
  auto page = pages_.find(start);
  if (page == pages_.end()) {
    CodePage code = memory_.contains(start) ? CodePage{} : DREC_TRY(guest.page_at(start));
    page = pages_.emplace(start, Page{std::move(code), {}}).first;
  }
  return &page->second;
}

Result<GuestInstruction> CodeCache::decode(GuestCode& guest, GuestAddress address) {
  DREC_TRY(review_suspects(guest));
  Bytes code;
  bool is_resolver = false;
  for (Range rest{address, GuestInstruction::kBytesToDecode}; !rest.empty();) {
    const CodePage& page = DREC_TRY(page_of(guest, rest.start))->code;
    const std::uint64_t offset = rest.start - rest.start.page_start();
    const Range part{rest.start, std::min(rest.size, kPageSize - offset)};
    if (page.kind == CodePage::Kind::kNotCode) break;
    if (page.kind == CodePage::Kind::kFixed) {
      std::copy_n(&page.bytes[offset], part.size, std::back_inserter(code));
    } else {
      std::ranges::copy(guest.read(part), std::back_inserter(code));
    }
    is_resolver |= std::ranges::count(page.resolvers, address) != 0;
    rest = {part.end(), rest.size - part.size};
  }
  GuestInstruction one = GuestInstruction::decode(code, address, is_resolver);
  if (one.is_cpuid() && guest.is_cpuid_an_event()) one.flow = Flow::kEvent;
  return one;
}

Result<const Translated*> CodeCache::translate(GuestCode& guest, GuestAddress address) {
  DREC_TRY(review_suspects(guest));
  if (find(address) == nullptr) {
    if (std::ranges::any_of(arenas_,
                            [](const Arena& one) { return one.exits - one.next < kReserve; })) {
      clear();
    }
    const std::size_t enough = translations_.size() + kInstructionsAhead;
    for (std::deque<GuestAddress> found{address}; !found.empty() && translations_.size() < enough;
         found.pop_front()) {
      DREC_TRY(translate_run(guest, found.front(), found));
    }
  }
  update_links();
  return find(address);
}

Result<const Translated*> CodeCache::translate_anew(GuestCode& guest,
                                                    const GuestInstruction& instruction) {
  const auto known = by_original_.find(instruction.address.value());
  if (known != by_original_.end()) {
    for (const GuestAddress byte : {instruction.address, instruction.end() - 1}) {
      if (DREC_TRY(page_of(guest, byte))->code.kind != CodePage::Kind::kMayBeRewritten) continue;
      drop(known->second);
      break;
    }
  }
  return translate(guest, instruction.address);
}

// A translation falls into the next only if both are sure to be dropped together.
Result<> CodeCache::translate_run(GuestCode& guest, GuestAddress address,
                                  std::deque<GuestAddress>& found) {
  Arena& arena = arenas_[memory_.arena_nearest_to(address)];
  const GuestAddress page = address.page_start();
  for (bool is_entered_from_above = false;;) {
    const bool is_known = find(address) != nullptr || address.page_start() != page;
    const GuestInstruction one = is_known ? GuestInstruction{} : DREC_TRY(decode(guest, address));
    if (one.bytes.empty()) {
      if (is_entered_from_above) append_link(arena, address);
      if (address.page_start() != page) found.push_back(address);
      return {};
    }
    Page* const first = DREC_TRY(page_of(guest, address));
    Page* const last = DREC_TRY(page_of(guest, one.end() - 1));
    const bool may_be_rewritten = first->code.kind == CodePage::Kind::kMayBeRewritten ||
                                  last->code.kind == CodePage::Kind::kMayBeRewritten;
    if (is_entered_from_above && (may_be_rewritten || first != last)) append_link(arena, address);
    first->translations.push_back(static_cast<std::uint32_t>(translations_.size()));
    if (last != first) last->translations.push_back(first->translations.back());
    add(arena, one, may_be_rewritten);

    if (one.flow == Flow::kJump || one.flow == Flow::kBranch) found.push_back(one.target);
    address = one.end();
    if (one.is_call || one.flow == Flow::kSystemCall) {
      append_landing(arena, address);
    } else if (!one.falls_through()) {
      return {};
    }
    is_entered_from_above = one.falls_through();
  }
}

void CodeCache::add(Arena& arena, const GuestInstruction& instruction, bool may_be_rewritten) {
  const GuestAddress address = instruction.address;
  const TranslationSetting setting{
      .origin = arena.next,
      .tables = memory_.tables_address(),
      .index = static_cast<std::uint32_t>(translations_.size()),
      .has_hook_slot = ever_hooked_.contains(address),
      .may_be_rewritten = may_be_rewritten,
      .checked = is_in_runtime(address) ? CheckedAccesses::kNone : checked_,
      .filter = has_filter(address) && !is_in_runtime(address) ? filters_[address] : ByteView{}};
  const Translation made = drec::translate(instruction, setting);
  append(arena, made.code);
  translations_.push_back({address,
                           {setting.origin, made.code.size()},
                           made.body,
                           made.tail,
                           setting.has_hook_slot,
                           made.filter});
  arena.translations.push_back(setting.index);
  arena.spots.insert(arena.spots.end(), made.spots.begin(), made.spots.end());
  by_original_[address.value()] = setting.index;
  if (jumps_by_target_.contains(address.value())) targets_to_update_.push_back(address);
  for (const Link& link : made.links) {
    std::vector<Jump>& jumps = jumps_by_target_[link.target.value()];
    jumps.push_back({link.end, false});
    aim(jumps.back(), link.target, find(link.target));
  }
  if (has_breakpoint(address)) plant(translations_.back());
  if (hook_ == address) aim_hook(true);
}

void CodeCache::append(Arena& arena, ByteView code) {
  memory_.write(arena.next, code);
  arena.next = arena.next + code.size();
}

void CodeCache::append_link(Arena& arena, GuestAddress target) {
  append(arena, no_jump());
  std::vector<Jump>& jumps = jumps_by_target_[target.value()];
  jumps.push_back({arena.next, true});
  aim(jumps.back(), target, find(target));
}

void CodeCache::add_landing(GuestAddress address) {
  append_landing(arenas_[memory_.arena_nearest_to(address)], address);
}

void CodeCache::append_landing(Arena& arena, GuestAddress target) {
  if (!landings_.insert(target).second) return;
  std::uint64_t& first = memory_.tables().landings[target.value() % CacheTables::kEntries];
  append(arena, landing(target, GuestAddress{std::exchange(first, arena.next.value())}));
  append_link(arena, target);
}

void CodeCache::drop(std::uint32_t index) {
  Translated& translated = translations_[index];
  if (std::exchange(translated.is_dropped, true)) return;
  by_original_.erase(translated.original.value());
  under_breakpoints_.erase(translated.original);
  targets_to_update_.push_back(translated.original);
}

void CodeCache::drop_page(GuestAddress start) {
  const auto page = pages_.extract(start);
  if (!page) return;
  for (const std::uint32_t index : page.mapped().translations) drop(index);
}

void CodeCache::update_links() {
  for (const GuestAddress target : std::exchange(targets_to_update_, {})) {
    const auto jumps = jumps_by_target_.find(target.value());
    if (jumps == jumps_by_target_.end()) continue;
    // Code that is rewritten again and again would pile them up.
    std::erase_if(jumps->second, [&](const Jump& jump) {
      const Translated* source = translation_at(jump.end - (jump.stands_alone ? kJumpSize : 0) - 1);
      return source != nullptr && source->is_dropped;
    });
    for (Jump& jump : jumps->second) aim(jump, target, find(target));
  }
}

void CodeCache::aim(Jump& jump, GuestAddress target, const Translated* translated) {
  GuestAddress to = translated == nullptr ? GuestAddress{} : translated->code.start;
  if (translated == nullptr || !within_reach(jump.end, to)) {
    if (jump.exit.is_null()) {
      Arena& arena = arenas_[arena_at(jump.end) - arenas_.data()];
      jump.exit = arena.exits = arena.exits - kExitSize;
    }
    memory_.write(jump.exit, far_jump(translated == nullptr ? target : to));
    if (translated == nullptr) *memory_.at(jump.exit) = kTrapInstruction;
    to = jump.exit;
  }
  const GuestAddress start = jump.end - kJumpSize;
  const Bytes code = jump.stands_alone && to == jump.end ? no_jump() : drec::jump(start, to);
  const std::size_t kept = jump.stands_alone ? 0 : 1;  // An opcode, or a breakpoint.
  memory_.write(start + kept, ByteView{code}.subspan(kept));
}

const Translated* CodeCache::find(GuestAddress address) const {
  const auto found = by_original_.find(address.value());
  return found == by_original_.end() ? nullptr : &translations_[found->second];
}

const CodeCache::Arena* CodeCache::arena_at(GuestAddress address) const {
  const auto found =
      std::ranges::find_if(arenas_, [&](const Arena& one) { return one.range.contains(address); });
  return found == arenas_.end() ? nullptr : &*found;
}

const Translated* CodeCache::translation_at(GuestAddress address) const {
  const Arena* arena = arena_at(address);
  if (arena == nullptr) return nullptr;
  const auto end_of = [&](std::uint32_t index) { return translations_[index].code.end(); };
  const auto found = std::ranges::upper_bound(arena->translations, address, {}, end_of);
  if (found == arena->translations.end()) return nullptr;
  return translations_[*found].code.contains(address) ? &translations_[*found] : nullptr;
}

const Spot* CodeCache::spot_at(GuestAddress address) const {
  const Arena* arena = arena_at(address);
  if (arena == nullptr) return nullptr;
  const auto found = std::ranges::lower_bound(arena->spots, address, {}, &Spot::address);
  return found != arena->spots.end() && found->address == address ? &*found : nullptr;
}

std::optional<GuestAddress> CodeCache::target_of_exit(GuestAddress trap) const {
  const Arena* arena = arena_at(trap);
  if (arena == nullptr || trap < arena->exits) return std::nullopt;
  std::uint64_t target = 0;
  std::memcpy(&target, memory_.at(trap + kExitSize - sizeof target), sizeof target);
  return GuestAddress{target};
}

bool CodeCache::is_no_landing(GuestAddress trap) const {
  return trap == memory_.tables_address() + offsetof(CacheTables, no_landing);
}

const Translated* CodeCache::translation_by_index(std::uint64_t index) const {
  return index < translations_.size() ? &translations_[index] : nullptr;
}

void CodeCache::set_breakpoints(std::span<const GuestAddress> addresses) {
  if (std::ranges::equal(addresses, breakpoints_)) return;
  for (const auto& [address, byte] : std::exchange(under_breakpoints_, {})) {
    *memory_.at(find(address)->code.start) = byte;
  }
  breakpoints_.assign(addresses.begin(), addresses.end());
  for (const GuestAddress address : breakpoints_) {
    if (const Translated* translated = find(address)) plant(*translated);
  }
}

bool CodeCache::has_breakpoint(GuestAddress address) const {
  return std::ranges::binary_search(breakpoints_, address) && !is_in_runtime(address);
}

void CodeCache::swap_breakpoint(const Translated& translated) {
  const auto planted = under_breakpoints_.find(translated.original);
  if (planted != under_breakpoints_.end())
    std::swap(planted->second, *memory_.at(translated.code.start));
}

void CodeCache::plant(const Translated& translated) {
  if (is_in_runtime(translated.original)) return;
  under_breakpoints_.emplace(translated.original,
                             std::exchange(*memory_.at(translated.code.start), kTrapInstruction));
}

void CodeCache::set_filters(const Filters& filters) {
  if (filters == filters_) return;
  for (const auto& [address, code] : std::exchange(filters_, filters))
    drop_page(address.page_start());
  for (const auto& [address, code] : filters_) drop_page(address.page_start());
}

CodeCache::HookPlace CodeCache::hook_place(GuestAddress address) const {
  const GuestAddress start = arenas_[memory_.arena_nearest_to(address)].range.start;
  return {start + kHookJumps, start, start + kJumpSize};
}

void CodeCache::set_hook(std::optional<GuestAddress> address) {
  if (address == hook_) return;
  aim_hook(false);
  hook_ = address;
  if (!address) return;
  ever_hooked_.insert(*address);
  const Translated* translated = find(*address);
  if (translated != nullptr && !translated->has_hook_slot) drop_page(address->page_start());
  aim_hook(true);
}

void CodeCache::aim_hook(bool is_wanted) {
  const Translated* translated = hook_ ? find(*hook_) : nullptr;
  if (translated == nullptr) return;
  const HookPlace place = hook_place(*hook_);
  const GuestAddress slot = translated->code.start + Translation::kHookSlot;
  memory_.write(slot, is_wanted ? jump(slot, place.origin) : no_jump());
  memory_.write(place.to_run_instruction, jump(place.to_run_instruction, slot + kJumpSize));
  memory_.write(place.to_skip_instruction, jump(place.to_skip_instruction, translated->code.end()));
}

void CodeCache::check_accesses(CheckedAccesses checked, bool at_any_cost) {
  if (checked == checked_ || (checked < checked_ && !at_any_cost)) return;
  checked_ = checked;
  clear();
}

}  // namespace drec
