#include "base/x86_64/cpu_features.h"

#include <asm/hwcap2.h>
#include <cpuid.h>
#include <fmt/format.h>
#include <sys/auxv.h>

#include <array>
#include <bitset>
#include <map>

#include "base/error.h"

namespace drec {
namespace {

using enum CpuLevel;

constexpr auto kEax = &CpuidWords::eax;
constexpr auto kEbx = &CpuidWords::ebx;
constexpr auto kEcx = &CpuidWords::ecx;
constexpr auto kEdx = &CpuidWords::edx;

constexpr std::uint32_t kExtendedLeaves = 0x8000'0000;
constexpr std::uint64_t kAvx512State = kAvxState | 0b111 << 5;
constexpr std::uint64_t kApxState = 1 << 19;

// Left out are hints, which run as no-ops where they are absent (prefetches, cldemote, MPX), what
// only a kernel can use, and what virtual_cpu.cc hides from every guest.
constexpr CpuFeature kCpuFeatures[] = {
    {"pni", {1, {}, kEcx, 0}, 0, kX86V2},
    {"ssse3", {1, {}, kEcx, 9}, 0, kX86V2},
    {"cx16", {1, {}, kEcx, 13}, 0, kX86V2},
    {"sse4_1", {1, {}, kEcx, 19}, 0, kX86V2},
    {"sse4_2", {1, {}, kEcx, 20}, 0, kX86V2},
    {"popcnt", {1, {}, kEcx, 23}, 0, kX86V2},
    {"lahf_lm", {0x8000'0001, {}, kEcx, 0}, 0, kX86V2},

    {"fma", {1, {}, kEcx, 12}, kAvxState, kX86V3},
    {"movbe", {1, {}, kEcx, 22}, 0, kX86V3},
    {"xsave", {1, {}, kEcx, 26}, kSseState, kX86V3},
    {"avx", {1, {}, kEcx, 28}, kAvxState, kX86V3},
    {"f16c", {1, {}, kEcx, 29}, kAvxState, kX86V3},
    {"bmi1", {7, 0, kEbx, 3}, 0, kX86V3},
    {"avx2", {7, 0, kEbx, 5}, kAvxState, kX86V3},
    {"bmi2", {7, 0, kEbx, 8}, 0, kX86V3},
    {"abm", {0x8000'0001, {}, kEcx, 5}, 0, kX86V3},

    {"pclmulqdq", {1, {}, kEcx, 1}},
    {"aes", {1, {}, kEcx, 25}},
    {"fsgsbase", {7, 0, kEbx, 0}},
    {"adx", {7, 0, kEbx, 19}},
    {"clflushopt", {7, 0, kEbx, 23}},
    {"clwb", {7, 0, kEbx, 24}},
    {"sha_ni", {7, 0, kEbx, 29}},
    {"gfni", {7, 0, kEcx, 8}},
    {"vaes", {7, 0, kEcx, 9}, kAvxState},
    {"vpclmulqdq", {7, 0, kEcx, 10}, kAvxState},
    {"movdiri", {7, 0, kEcx, 27}},
    {"movdir64b", {7, 0, kEcx, 28}},
    {"serialize", {7, 0, kEdx, 14}},
    {"sha512", {7, 1, kEax, 0}, kAvxState},
    {"sm3", {7, 1, kEax, 1}, kAvxState},
    {"sm4", {7, 1, kEax, 2}, kAvxState},
    {"rao_int", {7, 1, kEax, 3}},
    {"avx_vnni", {7, 1, kEax, 4}, kAvxState},
    {"cmpccxadd", {7, 1, kEax, 7}},
    {"avx_ifma", {7, 1, kEax, 23}, kAvxState},
    {"movrs", {7, 1, kEax, 31}},
    {"avx_vnni_int8", {7, 1, kEdx, 4}, kAvxState},
    {"avx_ne_convert", {7, 1, kEdx, 5}, kAvxState},
    {"avx_vnni_int16", {7, 1, kEdx, 10}, kAvxState},
    {"apx", {7, 1, kEdx, 21}, kApxState},
    {"xsavec", {0xd, 1, kEax, 1}, kSseState},
    {"sse4a", {0x8000'0001, {}, kEcx, 6}},
    {"xop", {0x8000'0001, {}, kEcx, 11}, kAvxState},
    {"fma4", {0x8000'0001, {}, kEcx, 16}, kAvxState},
    {"tbm", {0x8000'0001, {}, kEcx, 21}},
    {"rdtscp", {0x8000'0001, {}, kEdx, 27}},
    {"3dnowext", {0x8000'0001, {}, kEdx, 30}},
    {"3dnow", {0x8000'0001, {}, kEdx, 31}},
    {"clzero", {0x8000'0008, {}, kEbx, 0}},

    {"avx512f", {7, 0, kEbx, 16}, kAvx512State},
    {"avx512dq", {7, 0, kEbx, 17}, kAvx512State},
    {"avx512ifma", {7, 0, kEbx, 21}, kAvx512State},
    {"avx512pf", {7, 0, kEbx, 26}, kAvx512State},
    {"avx512er", {7, 0, kEbx, 27}, kAvx512State},
    {"avx512cd", {7, 0, kEbx, 28}, kAvx512State},
    {"avx512bw", {7, 0, kEbx, 30}, kAvx512State},
    {"avx512vl", {7, 0, kEbx, 31}, kAvx512State},
    {"avx512vbmi", {7, 0, kEcx, 1}, kAvx512State},
    {"avx512_vbmi2", {7, 0, kEcx, 6}, kAvx512State},
    {"avx512_vnni", {7, 0, kEcx, 11}, kAvx512State},
    {"avx512_bitalg", {7, 0, kEcx, 12}, kAvx512State},
    {"avx512_vpopcntdq", {7, 0, kEcx, 14}, kAvx512State},
    {"avx512_4vnniw", {7, 0, kEdx, 2}, kAvx512State},
    {"avx512_4fmaps", {7, 0, kEdx, 3}, kAvx512State},
    {"avx512_vp2intersect", {7, 0, kEdx, 8}, kAvx512State},
    {"avx512_fp16", {7, 0, kEdx, 23}, kAvx512State},
    {"avx512_bf16", {7, 1, kEax, 5}, kAvx512State},
    {"avx10", {7, 1, kEdx, 19}, kAvx512State},
};

CpuidWords ask_cpuid(std::uint32_t leaf, std::uint32_t subleaf) {
  CpuidWords words;
  __cpuid_count(leaf, subleaf, words.eax, words.ebx, words.ecx, words.edx);
  return words;
}

struct ThisCpu {
  std::uint64_t state = 0;
  std::bitset<std::size(kCpuFeatures)> features;
};

ThisCpu examine_cpu() {
  // A hypervisor takes long to answer, so each question is asked once.
  std::map<std::pair<std::uint32_t, std::uint32_t>, CpuidWords> answers;
  const auto recall = [&](std::uint32_t leaf, std::uint32_t subleaf) {
    const auto [answer, is_new] = answers.try_emplace({leaf, subleaf});
    if (is_new) answer->second = ask_cpuid(leaf, subleaf);
    return answer->second;
  };
  ThisCpu cpu;
  if ((recall(1, 0).ecx & bit_OSXSAVE) != 0) {
    std::uint32_t low = 0, high = 0;
    asm volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    cpu.state = std::uint64_t{high} << 32 | low;
  }
  for (std::size_t index = 0; const auto& [name, bit, state, since] : kCpuFeatures) {
    cpu.features[index++] =
        bit.leaf <= recall(bit.leaf & kExtendedLeaves, 0).eax &&
        (recall(bit.leaf, bit.subleaf.value_or(0)).*bit.word >> bit.number & 1) != 0 &&
        (cpu.state & state) == state &&
        (name != "fsgsbase" || (getauxval(AT_HWCAP2) & HWCAP2_FSGSBASE) != 0);
  }
  return cpu;
}

const ThisCpu& this_cpu() {
  static const ThisCpu cpu = examine_cpu();
  return cpu;
}

std::string read_cpu_brand() {
  std::array<CpuidWords, 4> parts{};  // The last one ends the text.
  for (std::uint32_t part = 0; part < 3; ++part) parts[part] = ask_cpuid(0x8000'0002 + part, 0);
  std::string brand = reinterpret_cast<const char*>(parts.data());
  brand.erase(brand.find_last_not_of(' ') + 1);
  return brand.erase(0, brand.find_first_not_of(' '));
}

}  // namespace

std::span<const CpuFeature> known_cpu_features() { return kCpuFeatures; }

std::string_view name_of(CpuLevel level) {
  switch (level) {
    case kX86V2:
      return "x86-64-v2";
    case kX86V3:
      return "x86-64-v3";
    case kNative:
      break;
  }
  return "native";
}

std::string cpu_brand() {
  static const std::string brand = read_cpu_brand();
  return brand;
}

std::uint64_t enabled_cpu_state() { return this_cpu().state; }

bool cpu_has(const CpuFeature& feature) { return this_cpu().features[&feature - kCpuFeatures]; }

std::vector<std::string> cpu_features_at(CpuLevel level) {
  std::vector<std::string> names;
  for (const CpuFeature& feature : kCpuFeatures) {
    if (feature.is_part_of(level) && cpu_has(feature)) names.emplace_back(feature.name);
  }
  return names;
}

Result<> check_cpu_has(CpuLevel level) {
  if (level == kNative) return {};
  std::vector<std::string_view> lacking;
  for (const CpuFeature& feature : kCpuFeatures) {
    if (feature.is_part_of(level) && !cpu_has(feature)) lacking.push_back(feature.name);
  }
  if (lacking.empty()) return {};
  const bool has_lower = level == kX86V3 && check_cpu_has(kX86V2);
  return make_error(ErrorKind::kUnsupportedCpu,
                    "cannot record for {}: this CPU lacks {}; use --cpu {}", name_of(level),
                    fmt::join(lacking, ", "), name_of(has_lower ? kX86V2 : kNative));
}

CpuLevel highest_cpu_level() {
  for (const CpuLevel level : {kX86V3, kX86V2}) {
    if (check_cpu_has(level)) return level;
  }
  return kNative;
}

}  // namespace drec
