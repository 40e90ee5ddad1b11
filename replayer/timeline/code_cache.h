// The translations of one program's code, and the jumps between them. It serves all checkpoints of
// that program, so nothing is translated again after going back.
#pragma once

#include <deque>
#include <map>
#include <set>
#include <unordered_map>
#include <vector>

#include "replayer/timeline/cache_memory.h"
#include "replayer/timeline/guest_code.h"
#include "replayer/timeline/x86_64/translation.h"

namespace drec {

struct Translated {
  GuestAddress original;
  Range code;
  GuestAddress body, tail;  // As in Translation.
  bool has_hook_slot = false;
  Range filter{};
  bool is_dropped = false;
};

// By the instruction that each runs ahead of. See TranslationSetting::filter.
using Filters = std::map<GuestAddress, Bytes>;

class CodeCache {
 public:
  explicit CodeCache(CacheMemory memory);

  const CacheMemory& memory() const { return memory_; }

  // Whatever is translated in this range is compared with the guest's code before its next use.
  void suspect(Range range);

  Result<GuestInstruction> decode(GuestCode& guest, GuestAddress address);
  // Null for what is not code. It may move or drop any other translation.
  Result<const Translated*> translate(GuestCode& guest, GuestAddress address);
  // The same, but what may be rewritten is translated from its present bytes.
  Result<const Translated*> translate_anew(GuestCode& guest, const GuestInstruction& instruction);
  // Lets computed jumps find it.
  void add_landing(GuestAddress address);

  // From an address in the cache. Each gives nothing if the address is of another kind.
  const Translated* translation_at(GuestAddress address) const;
  const Spot* spot_at(GuestAddress address) const;
  std::optional<GuestAddress> target_of_exit(GuestAddress trap) const;
  bool is_no_landing(GuestAddress trap) const;
  const Translated* translation_by_index(std::uint64_t index) const;

  // The translation of each starts with a trap. They are sorted.
  void set_breakpoints(std::span<const GuestAddress> addresses);
  bool has_breakpoint(GuestAddress address) const;
  // Takes its trap out, if it has one. The next call puts that back.
  void swap_breakpoint(const Translated& translated);

  void set_filters(const Filters& filters);
  bool has_filter(GuestAddress address) const { return filters_.contains(address); }

  // A hook is code that runs ahead of one instruction. It goes on at one of two addresses.
  struct HookPlace {
    GuestAddress origin;
    GuestAddress to_run_instruction;
    GuestAddress to_skip_instruction;
  };
  HookPlace hook_place(GuestAddress address) const;
  void set_hook(std::optional<GuestAddress> address);

  // To check more, all is translated again. To check less, only if `at_any_cost`.
  void check_accesses(CheckedAccesses checked, bool at_any_cost);

 private:
  struct Arena {
    Range range;
    GuestAddress next;   // Translations grow upwards,
    GuestAddress exits;  // and the exits for their links downwards.
    std::vector<std::uint32_t> translations;
    std::vector<Spot> spots;
  };
  struct Page {
    CodePage code;
    std::vector<std::uint32_t> translations;
  };
  struct Jump {
    GuestAddress end;
    bool stands_alone = false;  // It is part of no translation, and may become a nop.
    GuestAddress exit{};        // It traps, or jumps to another arena.
  };

  void clear();
  Result<> review_suspects(GuestCode& guest);
  Result<Page*> page_of(GuestCode& guest, GuestAddress address);
  Result<> translate_run(GuestCode& guest, GuestAddress address, std::deque<GuestAddress>& found);
  void add(Arena& arena, const GuestInstruction& instruction, bool may_be_rewritten);
  void append(Arena& arena, ByteView code);
  void append_link(Arena& arena, GuestAddress target);
  void append_landing(Arena& arena, GuestAddress target);
  void drop(std::uint32_t index);
  void drop_page(GuestAddress start);
  void update_links();
  void aim(Jump& jump, GuestAddress target, const Translated* translated);
  void plant(const Translated& translated);
  void aim_hook(bool is_wanted);
  const Translated* find(GuestAddress address) const;
  const Arena* arena_at(GuestAddress address) const;

  CacheMemory memory_;
  std::vector<Arena> arenas_;
  std::deque<Translated> translations_;
  std::unordered_map<std::uint64_t, std::uint32_t> by_original_;
  std::unordered_map<std::uint64_t, std::vector<Jump>> jumps_by_target_;
  std::vector<GuestAddress> targets_to_update_;
  std::set<GuestAddress> landings_;
  std::map<GuestAddress, Page> pages_;
  std::set<GuestAddress> suspects_;

  std::vector<GuestAddress> breakpoints_;
  std::map<GuestAddress, std::uint8_t> under_breakpoints_;
  Filters filters_;
  std::set<GuestAddress> ever_hooked_;
  std::optional<GuestAddress> hook_;
  CheckedAccesses checked_ = CheckedAccesses::kNone;
};

}  // namespace drec
