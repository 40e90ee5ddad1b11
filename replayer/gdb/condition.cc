#include "replayer/gdb/condition.h"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "replayer/gdb/x86_64/register_file.h"

namespace drec::gdb {
namespace {

using Word = std::uint64_t;
using Signed = std::int64_t;
using Operation = Condition::Operation;
using Step = Condition::Step;
using enum Condition::Operation;

constexpr Word kWordBits = 64;

struct Opcode {
  std::uint8_t byte;
  Operation operation;
  std::size_t operand_bytes = 0;  // Big-endian, behind it.
  Word operand = 0;               // If there are none.
};

// clang-format off
constexpr Opcode kOpcodes[] = {
    {0x02, kAdd},               {0x03, kSubtract},          {0x04, kMultiply},
    {0x05, kDivideSigned},      {0x06, kDivide},            {0x07, kRemainderSigned},
    {0x08, kRemainder},         {0x09, kShiftLeft},         {0x0a, kShiftRightSigned},
    {0x0b, kShiftRight},        {0x0e, kIsZero},            {0x0f, kAnd},
    {0x10, kOr},                {0x11, kXor},               {0x12, kComplement},
    {0x13, kIsEqual},           {0x14, kIsLessSigned},      {0x15, kIsLess},
    {0x16, kExtendSign, 1},     {0x17, kLoad, 0, 1},        {0x18, kLoad, 0, 2},
    {0x19, kLoad, 0, 4},        {0x1a, kLoad, 0, 8},        {0x20, kJumpIf, 2},
    {0x21, kJump, 2},           {0x22, kConstant, 1},       {0x23, kConstant, 2},
    {0x24, kConstant, 4},       {0x25, kConstant, 8},       {0x26, kRegister, 2},
    {0x27, kEnd},               {0x28, kPick, 0, 0},        {0x29, kDrop},
    {0x2a, kExtendZero, 1},     {0x2b, kBury, 0, 1},        {0x32, kPick, 1},
    {0x33, kBury, 0, 2},
};
// clang-format on

// Takes it from the front of `code`. A jump's operand is still an offset in the bytecode.
std::optional<Step> take_step(ByteView& code) {
  const auto* opcode = std::ranges::find(kOpcodes, code.front(), &Opcode::byte);
  if (opcode == std::end(kOpcodes) || opcode->operand_bytes >= code.size()) return std::nullopt;
  Step step{opcode->operation, opcode->operand};
  for (const std::uint8_t byte : code.subspan(1, opcode->operand_bytes)) {
    step.operand = step.operand << 8 | byte;
  }
  code = code.subspan(1 + opcode->operand_bytes);
  const bool extends = step.operation == kExtendSign || step.operation == kExtendZero;
  if (extends && (step.operand == 0 || step.operand > kWordBits)) return std::nullopt;
  return step;
}

// Nothing if the stack is too shallow for the step, or would get too deep.
std::optional<std::size_t> depth_after(const Step& step) {
  const Operation operation = step.operation;
  const bool pushes = operation >= kConstant && operation <= kPick;
  const bool pops = operation <= kIsLess || operation == kDrop || operation == kJumpIf;
  std::size_t needed = operation <= kIsLess ? 2 : pushes || operation == kJump ? 0 : 1;
  if (operation == kPick || operation == kBury) needed = step.operand + 1;
  if (step.depth < needed || (pushes && step.depth == Condition::kMaxDepth)) return std::nullopt;
  return step.depth + (pushes ? 1 : 0) - (pops ? 1 : 0);
}

// Resolves jumps, and gives each step the one depth that all paths to it must agree on.
bool trace_paths(std::vector<Step>& steps, const std::map<Word, std::size_t>& index_by_offset) {
  std::vector<std::optional<std::size_t>> depths(steps.size() + 1);
  depths.front() = 0;
  const auto arrive = [&](std::size_t index, std::size_t depth) {
    return std::exchange(depths[index], depth).value_or(depth) == depth;
  };
  for (std::size_t index = 0; index < steps.size(); ++index) {
    Step& step = steps[index];
    step.depth = depths[index].value_or(0);
    const std::optional<std::size_t> depth = depth_after(step);
    if (!depths[index] || !depth) return false;
    if (step.operation == kJumpIf || step.operation == kJump) {
      const auto target = index_by_offset.find(step.operand);
      if (target == index_by_offset.end() || target->second <= index) return false;
      step.operand = target->second;
      if (!arrive(step.operand, *depth)) return false;
    }
    if (step.operation < kJump && !arrive(index + 1, *depth)) return false;
  }
  return !depths.back();
}

std::optional<Word> combine(Operation operation, Word a, Word b) {
  const auto signed_a = static_cast<Signed>(a), signed_b = static_cast<Signed>(b);
  const bool divides = operation >= kDivideSigned && operation <= kRemainder;
  const bool shifts = operation >= kShiftLeft && operation <= kShiftRight;
  if (divides && (b == 0 || (signed_a == INT64_MIN && signed_b == -1))) return std::nullopt;
  if (shifts && b >= kWordBits) return std::nullopt;
  // clang-format off
  switch (operation) {
    case kAdd:              return a + b;
    case kSubtract:         return a - b;
    case kMultiply:         return a * b;
    case kDivideSigned:     return signed_a / signed_b;
    case kDivide:           return a / b;
    case kRemainderSigned:  return signed_a % signed_b;
    case kRemainder:        return a % b;
    case kShiftLeft:        return a << b;
    case kShiftRightSigned: return signed_a >> b;
    case kShiftRight:       return a >> b;
    case kAnd:              return a & b;
    case kOr:               return a | b;
    case kXor:              return a ^ b;
    case kIsEqual:          return a == b;
    case kIsLessSigned:     return signed_a < signed_b;
    default:                return a < b;
  }
  // clang-format on
}

std::optional<Word> transform(const Step& step, Word top, const MemoryReader& memory) {
  if (step.operation == kIsZero) return top == 0;
  if (step.operation == kComplement) return ~top;
  if (step.operation == kLoad) {
    Word value = 0;
    const MutableByteView bytes = mutable_bytes_of(value).first(step.operand);
    if (memory.read_some(GuestAddress{top}, bytes) != bytes.size()) return std::nullopt;
    return value;
  }
  const Word unused = kWordBits - step.operand;
  return combine(step.operation == kExtendSign ? kShiftRightSigned : kShiftRight, top << unused,
                 unused);
}

}  // namespace

std::optional<Condition> Condition::parse(std::string_view bytecode) {
  Condition condition;
  std::map<Word, std::size_t> index_by_offset;
  for (ByteView rest = bytes_in(bytecode); !rest.empty();) {
    index_by_offset[bytecode.size() - rest.size()] = condition.steps.size();
    const std::optional<Step> step = take_step(rest);
    if (!step || condition.steps.size() == kMaxSteps) return std::nullopt;
    condition.steps.push_back(*step);
  }
  if (!trace_paths(condition.steps, index_by_offset)) return std::nullopt;
  return condition;
}

std::optional<Word> Condition::evaluate(const Registers& registers,
                                        const MemoryReader& memory) const {
  std::array<Word, kMaxDepth> stack{};
  for (std::size_t next = 0;;) {
    const Step& step = steps[next++];
    const Operation operation = step.operation;
    Word* const end = stack.data() + step.depth;
    const auto put = [](Word& place, std::optional<Word> value) {
      place = value.value_or(0);
      return value.has_value();
    };
    if (operation <= kIsLess) {
      if (!put(end[-2], combine(operation, end[-2], end[-1]))) return std::nullopt;
    } else if (operation <= kLoad) {
      if (!put(end[-1], transform(step, end[-1], memory))) return std::nullopt;
    } else if (operation == kRegister) {
      if (!put(*end, general_register(registers, step.operand))) return std::nullopt;
    } else if (operation <= kPick) {
      *end = operation == kPick ? *(end - 1 - step.operand) : step.operand;
    } else if (operation == kBury) {
      std::rotate(end - 1 - step.operand, end - 1, end);
    } else if (operation == kJump || (operation == kJumpIf && end[-1] != 0)) {
      next = step.operand;
    } else if (operation == kEnd) {
      return end[-1];
    }
  }
}

}  // namespace drec::gdb
