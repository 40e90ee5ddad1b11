#include "tracer/control/x86_64/event_hashes.h"

#include <algorithm>

namespace drec {
namespace {

EventHash hash_registers(HashedEvent event, const Registers& registers, std::uint64_t detail) {
  EventHash hash{event, CallRegisters::of(registers)};
  hash.add_word(registers.rcx);
  hash.add_word(registers.r11);
  hash.add_word(detail);
  return hash;
}

}  // namespace

EventHash hash_instruction(const item::Instruction& instruction, const Registers& registers) {
  return hash_registers(HashedEvent::kInstruction, registers, raw(instruction.kind));
}

EventHash hash_signal(int number, const Registers& registers, const ExtendedRegisters& extended) {
  EventHash hash = hash_registers(HashedEvent::kSignal, registers, number);
  hash.add_word(extended.mxcsr);
  for (const ExtendedRegisters::Component& component : extended.components) {
    hash.add_word(component.index);
    hash.add_bytes(component.bytes.data(), component.bytes.size());
  }
  return hash;
}

std::uint64_t hash_memory(const MemoryReader& memory, Range range, EventHash& hash) {
  constexpr std::uint64_t kMostAtOnce = 2048 * EventHash::kBlockSize;
  Bytes block(std::min(range.size, kMostAtOnce));
  std::uint64_t done = 0;
  while (done < range.size) {
    const std::size_t wanted = std::min<std::uint64_t>(range.size - done, block.size());
    const std::size_t count = memory.read_some(range.start + done, {block.data(), wanted});
    hash.add_bytes(block.data(), count);
    done += count;
    if (count < wanted) break;
  }
  return done;
}

}  // namespace drec
