// One instruction of the guest's: where it leads, and which memory it touches.
#pragma once

#include <Zydis/Zydis.h>

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "base/bytes.h"
#include "base/x86_64/registers.h"

namespace drec {

enum class Flow : std::uint8_t {
  kPlain,
  kJump,      // To `target`. Also a call.
  kBranch,    // To `target`, or on.
  kComputed,  // Also a return.
  kSystemCall,
  kEvent,  // It is sure to trap.
  kAside,  // It must run where it lies, by a single step.
};

struct Access {
  Range bytes;
  bool reads = false;
  bool writes = false;
};

struct GuestInstruction {
  // Enough to know any instruction, and a call site of drec's vDSO.
  static constexpr std::size_t kBytesToDecode = 19;

  // `clears_save_area` is for the one that the recorder has patched with resolver_stub().
  static GuestInstruction decode(ByteView code, GuestAddress address, bool clears_save_area);

  GuestAddress end() const { return address + bytes.size(); }
  bool falls_through() const { return flow == Flow::kPlain || flow == Flow::kBranch; }
  bool is_cpuid() const { return decoded.mnemonic == ZYDIS_MNEMONIC_CPUID; }
  // Between two that tick, addresses only ascend.
  bool ticks() const;

  // Those whose memory it reads or writes. A push has the address that it stores to.
  std::vector<ZydisDecodedOperand> memory_operands() const;
  // A repeated one does `rounds` of them. Incomplete if it is irregular.
  std::vector<Access> accesses(const Registers& before, std::uint64_t rounds) const;

  GuestAddress address;
  Bytes bytes;
  Flow flow = Flow::kAside;
  GuestAddress target{};
  bool is_call = false;
  std::int32_t stack_change = 0;  // By a call or a return.
  bool is_repeated = false;
  bool is_irregular = false;  // Its operands do not tell all that it touches.
  bool clears_save_area = false;
  bool stores_x87_pointer = false;

  ZydisDecodedInstruction decoded{};
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> all_operands{};
  std::span<const ZydisDecodedOperand> operands() const {
    return std::span{all_operands}.first(decoded.operand_count);
  }
};

// As instructions number it, if it is a general register or part of one.
std::optional<std::uint8_t> register_number(ZydisRegister name);

}  // namespace drec
