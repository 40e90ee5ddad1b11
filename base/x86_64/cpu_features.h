// The features of a CPU without which some instruction of an ordinary program would fault, or mean
// something else. A replay needs all that its recording was offered.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "drec/cpu.h"
#include "drec/result.h"

namespace drec {

struct CpuidWords {
  std::uint32_t eax = 0, ebx = 0, ecx = 0, edx = 0;
};

struct CpuidBit {
  std::uint32_t leaf;
  std::optional<std::uint32_t> subleaf;  // Absent if the leaf ignores it.
  std::uint32_t CpuidWords::*word;
  unsigned number;

  constexpr bool is_in(std::uint32_t asked_leaf, std::uint32_t asked_subleaf) const {
    return leaf == asked_leaf && subleaf.value_or(asked_subleaf) == asked_subleaf;
  }
};

// Bits of XCR0: the registers that the system lets programs use.
inline constexpr std::uint64_t kSseState = 0b11;
inline constexpr std::uint64_t kAvxState = 0b111;

struct CpuFeature {
  std::string_view name;  // As in /proc/cpuinfo, where that lists it. Logs hold these names.
  CpuidBit bit;
  std::uint64_t state = 0;             // What it needs of XCR0.
  CpuLevel since = CpuLevel::kNative;  // The lowest level that has it.

  constexpr bool is_part_of(CpuLevel level) const {
    return level == CpuLevel::kNative || since == level || since == CpuLevel::kX86V2;
  }
};

// Beyond those that every x86-64 CPU has.
std::span<const CpuFeature> known_cpu_features();

// "native", "x86-64-v3".
std::string_view name_of(CpuLevel level);

// The rest is about the CPU that drec runs on.

std::string cpu_brand();
// XCR0, or 0 if there is no XSAVE.
std::uint64_t enabled_cpu_state();
bool cpu_has(const CpuFeature& feature);

// The names of those that it has, and that are part of the level.
std::vector<std::string> cpu_features_at(CpuLevel level);
// An error names the features of the level that it lacks.
Result<> check_cpu_has(CpuLevel level);
// kNative, if it has no other.
CpuLevel highest_cpu_level();

}  // namespace drec
