#include "tracer/record/x86_64/virtual_cpu.h"
#include "base/x86_64/own_traps.h"

#include <cpuid.h>

#include <sched.h>
#include <array>
#include <map>
#include <mutex>
#include <optional>
#include <tuple>

namespace drec {
namespace {

using Instruction = item::Instruction;

struct HiddenFeature {
  std::uint32_t leaf;
  std::optional<std::uint32_t> subleaf;
  std::uint32_t Instruction::*word;
  unsigned bit;
};

constexpr HiddenFeature kHiddenFeatures[] = {
    // Their results come from outside the program, and they cannot be trapped.
    {1, {}, &Instruction::ecx, 30},           // RDRAND
    {7, 0, &Instruction::ebx, 18},            // RDSEED
    {7, 0, &Instruction::ecx, 22},            // RDPID
    {7, 0, &Instruction::ecx, 5},             // WAITPKG
    {7, 0, &Instruction::ebx, 4},             // HLE
    {7, 0, &Instruction::ebx, 11},            // RTM
    {7, 0, &Instruction::ebx, 2},             // SGX
    {7, 0, &Instruction::edx, 5},             // UINTR
    {0x80000001, {}, &Instruction::ecx, 29},  // MONITORX
    {0x80000008, {}, &Instruction::ebx, 4},   // RDPRU
    // They show which registers the CPU counts as in use or as changed, which varies without cause.
    {0xd, 1, &Instruction::eax, 0},  // XSAVEOPT
    {0xd, 1, &Instruction::eax, 2},  // XGETBV with ecx = 1
    // They need calls that drec refuses.
    {7, 0, &Instruction::ecx, 3},   // PKU
    {7, 0, &Instruction::ecx, 4},   // OSPKE
    {7, 0, &Instruction::ecx, 7},   // Shadow stacks
    {7, 0, &Instruction::edx, 20},  // Indirect branch tracking
    {7, 0, &Instruction::edx, 22},  // AMX-BF16
    {7, 0, &Instruction::edx, 24},  // AMX-TILE
    {7, 0, &Instruction::edx, 25},  // AMX-INT8
};

void execute_cpuid(Instruction& cpuid) {
  OwnTraps::lift();
  __cpuid_count(cpuid.leaf, cpuid.subleaf, cpuid.eax, cpuid.ebx, cpuid.ecx, cpuid.edx);
  for (const HiddenFeature& feature : kHiddenFeatures) {
    if (feature.leaf == cpuid.leaf && feature.subleaf.value_or(cpuid.subleaf) == cpuid.subleaf) {
      cpuid.*feature.word &= ~(1U << feature.bit);
    }
  }
}

// A hypervisor takes long to answer, and each program's loader asks the same dozens of times.
void recall_cpuid(Instruction& cpuid) {
  constexpr std::size_t kMostKept = 4096;
  static std::mutex mutex;
  static std::map<std::array<std::uint32_t, 3>, std::array<std::uint32_t, 4>> answers;
  const std::lock_guard lock{mutex};
  const int core = sched_getcpu();
  const std::array question{static_cast<std::uint32_t>(core), cpuid.leaf, cpuid.subleaf};
  if (const auto known = answers.find(question); known != answers.end()) {
    std::tie(cpuid.eax, cpuid.ebx, cpuid.ecx, cpuid.edx) = std::tuple_cat(known->second);
    return;
  }
  execute_cpuid(cpuid);
  if (sched_getcpu() == core && answers.size() < kMostKept) {
    answers[question] = {cpuid.eax, cpuid.ebx, cpuid.ecx, cpuid.edx};
  }
}

std::string read_brand() {
  std::array<unsigned, 13> words{};  // The last one ends the text.
  for (unsigned part = 0; part < 3; ++part) {
    unsigned* out = words.data() + 4 * part;
    __get_cpuid(0x80000002 + part, out, out + 1, out + 2, out + 3);
  }
  return reinterpret_cast<const char*>(words.data());
}

}  // namespace

void execute_for_guest(Instruction& instruction) {
  if (instruction.kind == Instruction::Kind::kCpuid) return recall_cpuid(instruction);
  const OwnTraps::CounterAccess access;
  if (instruction.kind == Instruction::Kind::kRdtsc) {
    asm volatile("rdtsc" : "=a"(instruction.eax), "=d"(instruction.edx));
  } else {
    asm volatile("rdtscp" : "=a"(instruction.eax), "=d"(instruction.edx), "=c"(instruction.ecx));
  }
}

std::string cpu_brand() {
  static const std::string brand = read_brand();
  return brand;
}

}  // namespace drec
