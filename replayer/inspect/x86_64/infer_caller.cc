#include "replayer/inspect/x86_64/infer_caller.h"

#include <Zydis/Zydis.h>

#include <algorithm>
#include <array>
#include <set>
#include <vector>

#include "replayer/inspect/x86_64/signal_frame.h"
#include "tracer/control/code/x86_64/decoder.h"

namespace drec {
namespace {

constexpr std::uint64_t kWordSize = 8;
constexpr std::size_t kMaxInstructionsFollowed = 4096;
constexpr std::uint64_t kMaxStackSearched = 4096;
constexpr std::uint64_t kLargestFunctionThatNeverReturns = 1024;

struct Instruction {
  GuestAddress address;
  ZydisDecodedInstruction decoded{};
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands{};

  GuestAddress end() const { return address + decoded.length; }

  bool names(int index, ZydisRegister name) const {
    return operands[index].type == ZYDIS_OPERAND_TYPE_REGISTER && operands[index].reg.value == name;
  }

  // Where a direct branch leads, or which word an indirect one reads if no register decides that.
  std::optional<GuestAddress> fixed_address(ZydisOperandType type) const {
    ZyanU64 target = 0;
    if (operands[0].type != type ||
        ZYAN_FAILED(ZydisCalcAbsoluteAddress(&decoded, &operands[0], address.value(), &target))) {
      return std::nullopt;
    }
    return GuestAddress{target};
  }
};

std::optional<Instruction> decode(GuestAddress address, const MemoryReader& memory) {
  std::array<std::uint8_t, ZYDIS_MAX_INSTRUCTION_LENGTH> bytes{};
  const std::size_t count = memory.read_some(address, bytes);
  Instruction instruction{address};
  if (ZYAN_FAILED(ZydisDecoderDecodeFull(&zydis_decoder(), bytes.data(), count,
                                         &instruction.decoded, instruction.operands.data()))) {
    return std::nullopt;
  }
  return instruction;
}

std::optional<Instruction> call_before(GuestAddress address, const MemoryReader& memory) {
  for (const int length : {5, 6, 2, 3, 4, 7}) {  // Prefixes aside; direct calls first.
    const std::optional<Instruction> call = decode(address - length, memory);
    if (call && call->decoded.mnemonic == ZYDIS_MNEMONIC_CALL && call->end() == address) {
      return call;
    }
  }
  return std::nullopt;
}

// The caller, if `slot` holds a plausible return address.
std::optional<Frame> return_through(GuestAddress slot, GuestAddress caller_fp, const Frame& frame,
                                    const MemoryReader& memory) {
  const auto address = read_value<GuestAddress>(memory, slot);
  if (slot < frame.sp() || !address) return std::nullopt;
  if (!call_before(*address, memory) && !is_signal_restorer(*address, memory)) return std::nullopt;
  Frame caller{frame.registers};
  caller.registers[kInstructionPointer] = address->value();
  caller.registers[kStackPointer] = (slot + kWordSize).value();
  caller.registers[kFramePointer] = caller_fp.value();
  return caller;
}

// One way through the rest of a function, and what it would do to the stack.
struct Path {
  GuestAddress ip, sp, fp;
  GuestAddress caller_fp;
  GuestAddress highest_sp;  // The words below it would have been pushed along the way.

  void pop_frame_pointer(const MemoryReader& memory) {
    if (sp >= highest_sp) caller_fp = read_value<GuestAddress>(memory, sp).value_or(caller_fp);
    fp = caller_fp;
    sp = sp + kWordSize;
  }

  // False if the stack pointer is lost.
  bool assign_stack_pointer(const Instruction& instruction) {
    const ZydisMnemonic mnemonic = instruction.decoded.mnemonic;
    const ZydisDecodedOperand& source = instruction.operands[1];
    const bool is_constant = source.type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
    if (mnemonic == ZYDIS_MNEMONIC_ADD && is_constant) {
      sp = sp + source.imm.value.u;
    } else if (mnemonic == ZYDIS_MNEMONIC_SUB && is_constant) {
      sp = sp - source.imm.value.u;
    } else if (mnemonic == ZYDIS_MNEMONIC_MOV && instruction.names(1, ZYDIS_REGISTER_RBP)) {
      sp = fp;
    } else if (mnemonic == ZYDIS_MNEMONIC_LEA && source.mem.base == ZYDIS_REGISTER_RBP) {
      sp = fp + source.mem.disp.value;
    } else if (mnemonic == ZYDIS_MNEMONIC_LEA && source.mem.base == ZYDIS_REGISTER_RSP) {
      sp = sp + source.mem.disp.value;
    } else {
      return false;
    }
    return true;
  }

  // For all but branches. False if the path ends there.
  bool pass(const Instruction& instruction, const MemoryReader& memory) {
    highest_sp = std::max(highest_sp, sp);
    ip = instruction.end();
    switch (instruction.decoded.mnemonic) {
      case ZYDIS_MNEMONIC_HLT:
      case ZYDIS_MNEMONIC_INT3:
      case ZYDIS_MNEMONIC_UD2:
        return false;
      case ZYDIS_MNEMONIC_PUSH:
      case ZYDIS_MNEMONIC_PUSHFQ:
        sp = sp - kWordSize;
        return true;
      case ZYDIS_MNEMONIC_LEAVE:
        sp = fp;
        pop_frame_pointer(memory);
        return true;
      case ZYDIS_MNEMONIC_POP:
      case ZYDIS_MNEMONIC_POPFQ:
        if (instruction.names(0, ZYDIS_REGISTER_RBP)) {
          pop_frame_pointer(memory);
        } else {
          sp = sp + kWordSize;
        }
        return true;
      default:
        if (instruction.names(0, ZYDIS_REGISTER_RBP) && instruction.names(1, ZYDIS_REGISTER_RSP)) {
          fp = sp;
        }
        return !instruction.names(0, ZYDIS_REGISTER_RSP) || assign_stack_pointer(instruction);
    }
  }
};

// Follows the code up to a return, which tells the frame's size whatever the compiler's options.
std::optional<Frame> by_epilogue(const Frame& frame, const MemoryReader& memory) {
  std::vector<Path> paths{{frame.ip(), frame.sp(), frame.fp(), frame.fp(), frame.sp()}};
  std::set<GuestAddress> seen;
  while (!paths.empty() && seen.size() < kMaxInstructionsFollowed) {
    Path path = paths.back();
    paths.pop_back();
    if (!seen.insert(path.ip).second) continue;
    const std::optional<Instruction> instruction = decode(path.ip, memory);
    if (!instruction) continue;

    const ZydisInstructionCategory category = instruction->decoded.meta.category;
    if (category == ZYDIS_CATEGORY_RET || category == ZYDIS_CATEGORY_UNCOND_BR ||
        category == ZYDIS_CATEGORY_COND_BR) {
      if (const auto target = instruction->fixed_address(ZYDIS_OPERAND_TYPE_IMMEDIATE)) {
        paths.push_back(path);
        paths.back().ip = *target;
      } else if (auto caller = return_through(path.sp, path.caller_fp, frame, memory)) {
        return caller;  // An indirect jump may be a tail call.
      }
      if (category != ZYDIS_CATEGORY_COND_BR) continue;
    }
    if (path.pass(*instruction, memory)) paths.push_back(path);
  }
  return std::nullopt;
}

std::optional<Frame> by_frame_pointer(const Frame& frame, const MemoryReader& memory) {
  const auto caller_fp = read_value<GuestAddress>(memory, frame.fp());
  if (!caller_fp) return std::nullopt;
  return return_through(frame.fp() + kWordSize, *caller_fp, frame, memory);
}

// The function that a call entered, directly or through the procedure linkage table.
std::optional<GuestAddress> callee_of(const Instruction& call, const MemoryReader& memory) {
  std::optional<GuestAddress> slot = call.fixed_address(ZYDIS_OPERAND_TYPE_MEMORY);
  const std::optional<GuestAddress> target = call.fixed_address(ZYDIS_OPERAND_TYPE_IMMEDIATE);
  if (const auto first = target ? decode(*target, memory) : std::nullopt) {
    if (first->decoded.mnemonic == ZYDIS_MNEMONIC_JMP) {
      slot = first->fixed_address(ZYDIS_OPERAND_TYPE_MEMORY);
    }
  }
  return slot ? read_value<GuestAddress>(memory, *slot) : target;
}

// For functions such as abort(), which have no epilogue. Calls that have long returned also left
// their addresses on the stack, so only a call to just before this code counts.
std::optional<Frame> by_search_for_call(const Frame& frame, const MemoryReader& memory) {
  for (GuestAddress slot = frame.sp(); slot - frame.sp() < kMaxStackSearched && slot != frame.fp();
       slot = slot + kWordSize) {
    const auto word = read_value<GuestAddress>(memory, slot);
    const auto call = word ? call_before(*word, memory) : std::nullopt;
    const auto callee = call ? callee_of(*call, memory) : std::nullopt;
    if (callee && frame.ip() - *callee <= kLargestFunctionThatNeverReturns) {
      return return_through(slot, frame.fp(), frame, memory);
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<Frame> infer_caller(const Frame& frame, const MemoryReader& memory) {
  if (auto caller = by_epilogue(frame, memory)) return caller;
  if (frame.interrupted) {
    if (auto caller = return_through(frame.sp(), frame.fp(), frame, memory)) return caller;
  }
  if (auto caller = by_search_for_call(frame, memory)) return caller;
  return by_frame_pointer(frame, memory);
}

}  // namespace drec
