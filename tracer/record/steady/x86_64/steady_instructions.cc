#include "tracer/record/steady/x86_64/steady_instructions.h"

#include "tracer/record/steady/clock_readings.h"

namespace drec {
namespace {

using Instruction = item::Instruction;

// The loader keeps some of these in memory, though it has no use for them.
void hide_core(Instruction& cpuid) {
  switch (cpuid.leaf) {
    case 1:
      cpuid.ebx &= 0x00ff'ffff;  // The APIC id.
      break;
    case 0xb:
    case 0x1f:
    case 0x8000'0026:
      cpuid.edx = 0;  // The x2APIC id.
      break;
    case 0x8000'001e:  // The ids of the APIC, of the core and of the node.
      cpuid.eax = 0;
      cpuid.ebx &= ~0xffU;
      cpuid.ecx &= ~0xffU;
      break;
    default:
      break;
  }
}

}  // namespace

void steady_instruction(const StoppedGuest& guest, Instruction& instruction) {
  if (instruction.kind == Instruction::Kind::kCpuid) return hide_core(instruction);
  if (!instruction.reads_counter()) return;
  const std::int64_t cycles = look_at_clock(guest).reading(CLOCK_MONOTONIC).count();  // At 1 GHz.
  instruction.eax = static_cast<std::uint32_t>(cycles);
  instruction.edx = static_cast<std::uint32_t>(cycles >> 32);
  if (instruction.kind == Instruction::Kind::kRdtscp) instruction.ecx = steady_core(guest);
}

}  // namespace drec
