#include "tracer/record/x86_64/virtual_cpu.h"

#include <cpuid.h>
#include <elf.h>
#include <sched.h>

#include <algorithm>
#include <array>
#include <map>
#include <mutex>
#include <vector>

#include "base/x86_64/cpu_features.h"
#include "base/x86_64/own_traps.h"

namespace drec {
namespace {

using Instruction = item::Instruction;

constexpr CpuidBit kHiddenFeatures[] = {
    // Their results come from outside the program, and they cannot be trapped.
    {1, {}, &CpuidWords::ecx, 30},           // RDRAND
    {7, 0, &CpuidWords::ebx, 18},            // RDSEED
    {7, 0, &CpuidWords::ecx, 22},            // RDPID
    {7, 0, &CpuidWords::ecx, 5},             // WAITPKG
    {7, 0, &CpuidWords::ebx, 4},             // HLE
    {7, 0, &CpuidWords::ebx, 11},            // RTM
    {7, 0, &CpuidWords::ebx, 2},             // SGX
    {7, 0, &CpuidWords::edx, 5},             // UINTR
    {0x80000001, {}, &CpuidWords::ecx, 29},  // MONITORX
    {0x80000008, {}, &CpuidWords::ebx, 4},   // RDPRU
    // They show which registers the CPU counts as in use or as changed, which varies without cause.
    {0xd, 1, &CpuidWords::eax, 0},  // XSAVEOPT
    {0xd, 1, &CpuidWords::eax, 2},  // XGETBV with ecx = 1
    // They need calls that drec refuses.
    {7, 0, &CpuidWords::ecx, 3},   // PKU
    {7, 0, &CpuidWords::ecx, 4},   // OSPKE
    {7, 0, &CpuidWords::ecx, 7},   // Shadow stacks
    {7, 0, &CpuidWords::edx, 20},  // Indirect branch tracking
    {7, 0, &CpuidWords::edx, 22},  // AMX-BF16
    {7, 0, &CpuidWords::edx, 24},  // AMX-TILE
    {7, 0, &CpuidWords::edx, 25},  // AMX-INT8
};

constexpr std::uint32_t kXsaveLeaf = 0xd;

// A guest sizes its XSAVE area by cpuid, but `xsave` stores whatever the real CPU has of the
// registers that it names, and the loader always names those of AVX-512. This much holds them, so
// that a replay on a larger CPU does not overrun the area.
constexpr std::uint32_t kLeastXsaveSize = 2696;

// The bits that describe the machine, and that promise no instruction beyond plain x86-64.
struct DescribingLeaves {
  std::uint32_t first, last;
  CpuidWords bits{~0U, ~0U, ~0U, ~0U};
};

constexpr DescribingLeaves kDescribingLeaves[] = {
    {0, 0},                                        // The vendor.
    {1, 1, {~0U, ~0U, 1U << 31 | 1U << 21, ~0U}},  // The model; hypervisor and x2APIC; up to SSE2.
    {2, 2},                                        // Caches.
    {4, 4},                                        // Caches.
    {0xb, 0xb},                                    // Topology.
    {0x15, 0x16},                                  // Frequencies.
    {0x18, 0x18},                                  // TLBs.
    {0x1a, 0x1a},                                  // The kind of core.
    {0x1f, 0x1f},                                  // Topology.
    {0x4000'0000, 0x4fff'ffff},                    // The hypervisor.
    {0x8000'0000, 0x8000'0000},                    // The vendor.
    // Topology; syscall, NX, large pages, long mode, and AMD's copies of bits of leaf 1.
    {0x8000'0001, 0x8000'0001, {~0U, ~0U, 1U << 22 | 1U << 1, 0x2593'fbff}},
    {0x8000'0002, 0x8000'0007},                    // The brand, caches, and the counter's rate.
    {0x8000'0008, 0x8000'0008, {~0U, 0, ~0U, 0}},  // Address sizes and cores.
    {0x8000'001d, 0x8000'001e},                    // Caches and topology.
    {0x8000'0026, 0x8000'0026},                    // Topology.
};

CpuidWords execute_cpuid(std::uint32_t leaf, std::uint32_t subleaf) {
  OwnTraps::lift();
  CpuidWords words;
  __cpuid_count(leaf, subleaf, words.eax, words.ebx, words.ecx, words.edx);
  for (const CpuidBit& bit : kHiddenFeatures) {
    if (bit.is_in(leaf, subleaf)) words.*bit.word &= ~(1U << bit.number);
  }
  if (leaf == kXsaveLeaf && subleaf == 0 && words.ebx != 0) {
    words.ebx = std::max(words.ebx, kLeastXsaveSize);
    words.ecx = std::max(words.ecx, kLeastXsaveSize);
  }
  return words;
}

// A hypervisor takes long to answer, and each program's loader asks the same dozens of times.
CpuidWords recall_cpuid(std::uint32_t leaf, std::uint32_t subleaf) {
  constexpr std::size_t kMostKept = 4096;
  static std::mutex mutex;
  static std::map<std::array<std::uint32_t, 3>, CpuidWords> answers;
  const std::lock_guard lock{mutex};
  const int core = sched_getcpu();
  const std::array question{static_cast<std::uint32_t>(core), leaf, subleaf};
  if (const auto known = answers.find(question); known != answers.end()) return known->second;
  const CpuidWords words = execute_cpuid(leaf, subleaf);
  if (sched_getcpu() == core && answers.size() < kMostKept) answers[question] = words;
  return words;
}

// Whatever is not named here stays hidden, so the features of future CPUs do too.
CpuidWords bits_shown_at(CpuLevel level, std::uint32_t leaf, std::uint32_t subleaf) {
  if (level == CpuLevel::kNative) return {~0U, ~0U, ~0U, ~0U};
  CpuidWords shown;
  for (const auto& [first, last, bits] : kDescribingLeaves) {
    if (first <= leaf && leaf <= last) shown = bits;
  }
  for (const CpuFeature& feature : known_cpu_features()) {
    const CpuidBit& bit = feature.bit;
    if (feature.is_part_of(level) && bit.is_in(leaf, subleaf)) shown.*bit.word |= 1U << bit.number;
  }
  if (level == CpuLevel::kX86V2) return shown;
  if (leaf == 1) shown.ecx |= bit_OSXSAVE;
  // The components and the area's size; the size and the place of AVX's, which all CPUs share.
  if (leaf == kXsaveLeaf && subleaf == 0) return {kAvxState, ~0U, ~0U, 0};
  if (leaf == kXsaveLeaf && subleaf == 2) return {~0U, ~0U, 0, 0};
  return shown;
}

void answer_cpuid(Instruction& cpuid, CpuLevel level) {
  const CpuidWords real = recall_cpuid(cpuid.leaf, cpuid.subleaf);
  const CpuidWords shown = bits_shown_at(level, cpuid.leaf, cpuid.subleaf);
  cpuid.eax = real.eax & shown.eax;
  cpuid.ebx = real.ebx & shown.ebx;
  cpuid.ecx = real.ecx & shown.ecx;
  cpuid.edx = real.edx & shown.edx;
}

// Asked which components are in use, a CPU may name all. So both questions get one answer.
void answer_xgetbv(Instruction& xgetbv, CpuLevel level) {
  std::uint64_t state = enabled_cpu_state();
  if (level != CpuLevel::kNative) state &= level == CpuLevel::kX86V2 ? kSseState : kAvxState;
  xgetbv.eax = static_cast<std::uint32_t>(state);
  xgetbv.edx = static_cast<std::uint32_t>(state >> 32);
}

}  // namespace

void execute_for_guest(Instruction& instruction, CpuLevel level) {
  if (instruction.kind == Instruction::Kind::kCpuid) return answer_cpuid(instruction, level);
  if (instruction.kind == Instruction::Kind::kXgetbv) return answer_xgetbv(instruction, level);
  const OwnTraps::CounterAccess access;
  if (instruction.kind == Instruction::Kind::kRdtsc) {
    asm volatile("rdtsc" : "=a"(instruction.eax), "=d"(instruction.edx));
  } else {
    asm volatile("rdtscp" : "=a"(instruction.eax), "=d"(instruction.edx), "=c"(instruction.ecx));
  }
}

// AT_HWCAP2 offers wrfsbase and mwait, which no level has. AT_MINSIGSTKSZ stays: the frames are
// this kernel's, and a replay writes them as they were.
Result<> limit_auxiliary_vector(const RemoteMemory& memory, Range stack, CpuLevel level) {
  if (level == CpuLevel::kNative) return {};
  std::vector<std::uint64_t> words(stack.size / sizeof(std::uint64_t));
  memory.read_some(stack.start,
                   {reinterpret_cast<std::uint8_t*>(words.data()), std::span{words}.size_bytes()});
  // The count, the arguments and a null; then the variables and a null; then the pairs.
  std::size_t at = words.empty() ? 0 : words.front() + 2;
  while (at < words.size() && words[at] != 0) ++at;
  for (++at; at + 1 < words.size() && words[at] != AT_NULL; at += 2) {
    if (words[at] != AT_HWCAP2) continue;
    return memory.write(stack.start + (at + 1) * sizeof(std::uint64_t), bytes_of(std::uint64_t{0}));
  }
  return {};
}

}  // namespace drec
