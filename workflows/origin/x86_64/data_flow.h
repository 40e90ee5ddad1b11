// What one instruction makes a value from.
#pragma once

#include <optional>
#include <vector>

#include "replayer/timeline/x86_64/guest_instruction.h"

namespace drec::origin {

// AddressSanitizer finds the state of an address at this plus an eighth of it.
inline constexpr std::uint64_t kShadowOffset = 0x7fff8000;

// Where a value of at most 8 bytes is.
struct Holder {
  enum class Kind : std::uint8_t { kRegister, kVector, kMemory };

  bool is_memory() const { return kind == Kind::kMemory; }
  // Nothing unless it is a general register.
  std::optional<std::uint64_t> value_in(const Registers& registers) const;
  bool survives_calls() const;
  bool operator==(const Holder&) const = default;

  Kind kind = Kind::kRegister;
  std::uint8_t number = 0;
  Range bytes{};  // Within a vector register, they count from 0.
};

struct Term {
  Holder holder;
  bool may_be_pointer = true;  // It is neither scaled nor subtracted.
};

struct Derivation {
  enum class Kind {
    kConstant,
    kCopy,       // Of its one term.
    kTransform,  // Likewise a shift, a mask or some such.
    kSum,        // Of the constant, and of one or two terms.
    kOpaque,
  };

  Kind kind = Kind::kOpaque;
  std::vector<Term> terms{};
  std::uint64_t constant = 0;
};

Holder first_argument();

// For a holder that is not memory.
bool may_write(const GuestInstruction& instruction, const Holder& holder);
// It may leave its destination as it is.
bool is_conditional_move(const GuestInstruction& instruction);

// Of what the instruction is about to put there.
Derivation derive(const GuestInstruction& instruction, const Registers& before,
                  const Holder& written);
// Of the address of one of its accesses().
Derivation derive_address(const GuestInstruction& instruction, std::size_t access);
// Nothing unless it divides integers.
std::optional<Holder> find_divisor(const GuestInstruction& instruction, const Registers& before);
// Nothing unless it is a computed jump, call or return.
std::optional<Holder> find_target(const GuestInstruction& instruction, const Registers& before);

bool is_return(const GuestInstruction& instruction);
// Whether all of its accesses have fixed places in the frame, as spills and plain locals do.
bool keeps_to_frame(const GuestInstruction& instruction, const Registers& before,
                    GuestAddress end_of_frame);
// Where a call that ends there may start.
std::vector<GuestAddress> possible_calls_before(GuestAddress return_address);

}  // namespace drec::origin
