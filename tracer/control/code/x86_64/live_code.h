// Instructions as they lie in a guest's memory now, for stepping over them and for moving them.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "base/memory_reader.h"
#include "base/x86_64/registers.h"

namespace drec {

struct LiveInstruction {
  enum class Kind : std::uint8_t {
    kPlain,
    kRepeated,       // A string instruction under `rep`, which can be interrupted midway.
    kJump,           // To `target`.
    kBranch,         // To `target`, on the condition in the low bits of `opcode`.
    kCountedBranch,  // The same for `loop` and `jrcxz`, which have only a short form.
    kComputedJump,   // Also `ret`.
    kFixed,          // It must be left where it is, as a call must.
    kEvent,          // It enters the kernel.
  };

  GuestAddress address;
  Bytes bytes;
  Kind kind = Kind::kPlain;
  std::uint16_t read_flags = 0, overwritten_flags = 0;  // Among the arithmetic ones.
  std::uint8_t opcode = 0;
  // Where in `bytes` the operand that is relative to the ip lies, if any. It names `target`.
  std::uint8_t relative_operand = 0;
  GuestAddress target{};
  // For a repeated comparison: the zero flag that ends it early.
  std::optional<bool> ends_on_zero{};
  bool is_x87 = false;        // The CPU notes its address, which the guest can store.
  bool upsets_steps = false;  // It would show that it was stepped over, or end the steps.
  bool pushes_flags = false;

  Range range() const { return {address, bytes.size()}; }
  bool is_movable() const { return kind != Kind::kFixed && kind != Kind::kEvent; }
  bool is_direct_branch() const {
    return kind == Kind::kJump || kind == Kind::kBranch || kind == Kind::kCountedBranch;
  }
  bool operator==(const LiveInstruction&) const = default;
  bool falls_through() const { return kind != Kind::kJump && kind != Kind::kComputedJump; }
};

// What is no instruction, or cannot be read, is an event: it faults.
LiveInstruction read_instruction(const MemoryReader& memory, GuestAddress address);

// The movable instructions that direct jumps lead to from `start`, that one first, within `window`.
std::vector<LiveInstruction> read_reachable_code(const MemoryReader& memory, GuestAddress start,
                                                 Range window, std::size_t most);

// Whether any bytes near `target` could be a direct jump or call to it.
bool may_be_jumped_to(const MemoryReader& memory, Range target);

// Whether the arithmetic flags at `start` can matter. They can to whatever lies outside `code`.
bool may_read_flags(std::span<const LiveInstruction> code, GuestAddress start);

// Where the instruction would store to, given these registers.
std::optional<GuestAddress> store_address(const LiveInstruction& instruction,
                                          const Registers& registers);

}  // namespace drec
