#include "tracer/control/code/x86_64/opcode_search.h"

#include <emmintrin.h>

#include <algorithm>
#include <array>
#include <cstdint>

namespace drec {
namespace {

constexpr std::uint8_t kEscape = 0x0f;
constexpr std::uint8_t kCpuid = 0xa2;
constexpr std::uint8_t kRestore = 0xae;
constexpr std::uint8_t kIgnoredBits = kCpuid ^ kRestore;

constexpr std::array<std::uint8_t, 3> kXgetbv = {kEscape, 0x01, 0xd0};
constexpr std::array<std::uint8_t, 5> kXrstor = {kEscape, kRestore, 0x6c, 0x24, 0x40};
constexpr std::array<std::uint8_t, 5> kFxrstor = {kEscape, kRestore, 0x4c, 0x24, 0x40};
// glibc writes this in assembly, so no compiler varies it. It reads nothing of the save area, and
// overwrites rax, rcx, rdi and the flags before it uses them.
constexpr std::array<std::uint8_t, kResolverRestoreSize - kXrstor.size()> kResolverEpilogue = {
    0x4c, 0x8b, 0x4c, 0x24, 0x30,  // mov 0x30(%rsp),%r9
    0x4c, 0x8b, 0x44, 0x24, 0x28,  // mov 0x28(%rsp),%r8
    0x48, 0x8b, 0x7c, 0x24, 0x20,  // mov 0x20(%rsp),%rdi
    0x48, 0x8b, 0x74, 0x24, 0x18,  // mov 0x18(%rsp),%rsi
    0x48, 0x8b, 0x54, 0x24, 0x10,  // mov 0x10(%rsp),%rdx
    0x48, 0x8b, 0x4c, 0x24, 0x08,  // mov 0x8(%rsp),%rcx
    0x48, 0x8b, 0x04, 0x24,        // mov (%rsp),%rax
    0x48, 0x89, 0xdc,              // mov %rbx,%rsp
    0x48, 0x8b, 0x1c, 0x24,        // mov (%rsp),%rbx
    0x48, 0x83, 0xc4, 0x18,        // add $0x18,%rsp
};

bool starts_with(ByteView code, ByteView start) {
  return code.size() >= start.size() && std::equal(start.begin(), start.end(), code.begin());
}

// A byte of ones for each of the 16 positions from `place` that matches.
__m128i matches_at(const std::uint8_t* place) {
  const auto repeat = [](int byte) { return _mm_set1_epi8(static_cast<char>(byte)); };
  const __m128i first = _mm_loadu_si128(reinterpret_cast<const __m128i*>(place));
  const __m128i second = _mm_loadu_si128(reinterpret_cast<const __m128i*>(place + 1));
  return _mm_and_si128(
      _mm_cmpeq_epi8(first, repeat(kEscape)),
      _mm_or_si128(_mm_cmpeq_epi8(_mm_or_si128(second, repeat(kIgnoredBits)), repeat(kRestore)),
                   _mm_cmpeq_epi8(second, repeat(kXgetbv[1]))));
}

}  // namespace

std::size_t find_patched_opcode(ByteView code, std::size_t from) {
  // The escape byte is too common for memchr, and memmem takes a byte at a time.
  for (; from + 2 * sizeof(__m128i) < code.size(); from += 2 * sizeof(__m128i)) {
    const std::uint8_t* place = code.data() + from;
    const __m128i either = _mm_or_si128(matches_at(place), matches_at(place + sizeof(__m128i)));
    if (_mm_movemask_epi8(either) != 0) break;
  }
  for (; from + 1 < code.size(); ++from) {
    if (code[from] != kEscape) continue;
    if ((code[from + 1] | kIgnoredBits) == kRestore || code[from + 1] == kXgetbv[1]) return from;
  }
  return code.size();
}

bool is_cpuid(ByteView code) { return starts_with(code, std::array{kEscape, kCpuid}); }

bool is_xgetbv(ByteView code) { return starts_with(code, kXgetbv); }

bool is_resolver_restore(ByteView code) {
  return (starts_with(code, kXrstor) || starts_with(code, kFxrstor)) &&
         starts_with(code.subspan(kXrstor.size()), kResolverEpilogue);
}

std::optional<std::string_view> unrecordable_mnemonic(ByteView prefixes, ByteView code) {
  if (code.size() < 3) return std::nullopt;
  if (code[0] == kEscape && code[1] == 0xc7 && code[2] >= 0xf0) {
    if (code[2] < 0xf8) return "rdrand";
    if (!prefixes.empty() && (prefixes.back() & 0xf0) == 0x40) {  // REX
      prefixes = prefixes.first(prefixes.size() - 1);
    }
    return !prefixes.empty() && prefixes.back() == 0xf3 ? "rdpid" : "rdseed";
  }
  // Two bytes alone turn up too often. The abort handler is near, so its distance ends like this.
  if (code.size() >= 6 && code[0] == 0xc7 && code[1] == 0xf8 && code[4] == code[5] &&
      (code[5] == 0x00 || code[5] == 0xff)) {
    return "xbegin";
  }
  return std::nullopt;
}

}  // namespace drec
