#include "replayer/search/x86_64/register_clues.h"

#include <algorithm>
#include <cstring>

#include "base/x86_64/register_numbers.h"

namespace drec {
namespace {

constexpr std::array kNames{"rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi",
                            "r8",  "r9",  "r10", "r11", "r12", "r13", "r14", "r15"};

// The x87 comes last, since it is slowest to test.
struct Lanes {
  std::uint32_t component, first, step, end;
};
constexpr std::array kLanes{Lanes{1, 0, 4, 256}, Lanes{2, 0, 4, 256},  Lanes{5, 0, 4, 64},
                            Lanes{6, 0, 4, 512}, Lanes{7, 0, 4, 1024}, Lanes{0, 5, 16, 133},
                            Lanes{0, 9, 16, 133}};

std::uint32_t lane_of(const ExtendedRegisters& registers, std::uint32_t index, std::size_t offset) {
  const auto component =
      std::ranges::find(registers.components, index, &ExtendedRegisters::Component::index);
  std::uint32_t value = 0;
  if (component != registers.components.end() && offset + sizeof value <= component->bytes.size()) {
    std::memcpy(&value, component->bytes.data() + offset, sizeof value);
  }
  return value;
}

Registers comparable(Registers registers) {
  registers.orig_rax = 0;
  registers.rflags &= ~(kArithmeticFlags | kResumeFlag);
  return registers;
}

}  // namespace

std::optional<RegisterDifference> first_difference(const Registers& now, const Registers& wanted) {
  for (std::uint32_t number = 0; number < kGeneralRegisters.size(); ++number) {
    const std::uint64_t value = wanted.*kGeneralRegisters[number];
    if (now.*kGeneralRegisters[number] == value) continue;
    return RegisterDifference{kNames[number],
                              Clue{.kind = Clue::Kind::kRegister, .index = number, .value = value}};
  }
  if (comparable(now) == comparable(wanted)) return std::nullopt;
  return RegisterDifference{"the flags or a segment"};
}

std::optional<RegisterDifference> first_difference(const ExtendedRegisters& now,
                                                   const ExtendedRegisters& wanted) {
  if (now == wanted) return std::nullopt;
  RegisterDifference difference{"the vector or x87 registers"};
  for (const auto [component, first, step, end] : kLanes) {
    for (std::uint32_t offset = first; offset < end; offset += step) {
      const std::uint64_t value = lane_of(wanted, component, offset);
      if (lane_of(now, component, offset) == value) continue;
      difference.clue = {
          .kind = Clue::Kind::kLane, .index = component, .offset = offset, .value = value};
      return difference;
    }
  }
  return difference;
}

}  // namespace drec
