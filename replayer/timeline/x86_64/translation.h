// The code that runs in place of one instruction. It does the same to the guest's registers, flags
// and memory, and counts ticks. No state passes from one translation to the next, so each is an
// entry, and the guest's registers are its own at each entry.
#pragma once

#include <span>
#include <vector>

#include "replayer/timeline/x86_64/guest_instruction.h"

namespace drec {

enum class CheckedAccesses : std::uint8_t { kNone, kWrites, kAll };

// A place where a translation can stop before the instruction has had any effect.
struct Spot {
  enum class Kind : std::uint8_t {
    kFault,  // An instruction that may. The others are traps.
    kOutOfTicks,
    kRewritten,  // The guest's code is no longer what was translated.
    kNearWatchpoint,
    kFilter,
    kEvent,
    kAside,
  };
  GuestAddress address;
  Kind kind = Kind::kFault;
  std::uint16_t borrowed = 0;  // The registers that are in RunState::saved, as bits.
};

// A jump that is to lead to the translation of `target`.
struct Link {
  GuestAddress end;  // Its last four bytes are the distance.
  GuestAddress target;
};

struct TranslationSetting {
  GuestAddress origin;
  GuestAddress tables;
  std::uint32_t index = 0;  // For RunState::jumper.
  bool has_hook_slot = false;
  bool may_be_rewritten = false;
  CheckedAccesses checked = CheckedAccesses::kNone;
  // Code that runs first, at any address. It may change rax, rcx and RunState::filter_scratch, and
  // finds the guest's rax and rcx in RunState::saved. The flags are the guest's wherever it can
  // fault, and at its end. The translation traps unless it clears rcx.
  ByteView filter{};
};

struct Translation {
  // A jump fits there. The byte before it is for a breakpoint.
  static constexpr std::uint64_t kHookSlot = 1;

  Bytes code;
  Range filter;       // With its trap. There rax and rcx are borrowed.
  GuestAddress body;  // Behind the hook slot and all checks.
  // All that is left from here is to go to the next instruction. A computed target is in rax, and
  // rax and rcx are borrowed.
  GuestAddress tail;
  std::vector<Spot> spots;
  std::vector<Link> links;
};

Translation translate(const GuestInstruction& instruction, const TranslationSetting& setting);

// Takes a computed jump to `target`, and passes any other on to `next`. A link must follow.
Bytes landing(GuestAddress target, GuestAddress next);

// For CacheTables::watch_test.
inline constexpr std::size_t kMostTestedRanges = 128;
inline constexpr std::uint64_t kWidestCheckedAccess = 64;
Bytes watch_test(std::span<const Range> watched);

inline constexpr std::uint8_t kTrapInstruction = 0xcc;
inline constexpr std::uint16_t kBorrowedForLookup = 0b11;  // rax and rcx

// As long as a jump, and does nothing.
Bytes no_jump();
// Sixteen bytes, at any place.
Bytes far_jump(GuestAddress target);

}  // namespace drec
