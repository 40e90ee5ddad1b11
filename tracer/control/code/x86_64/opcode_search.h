// Finds the bytes of the opcodes that matter, without regard to instruction boundaries.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "base/bytes.h"

namespace drec {

// The next position from `from` on that holds the opcode of cpuid, xgetbv or xrstor, or else
// `code.size()`. A few other opcodes match too.
std::size_t find_patched_opcode(ByteView code, std::size_t from);

// These test the start of `code`.
bool is_cpuid(ByteView code);
bool is_xgetbv(ByteView code);
// The restore and the instructions after it, to the end of glibc's lazy-binding trampoline.
bool is_resolver_restore(ByteView code);
inline constexpr std::size_t kResolverRestoreSize = 50;
// Takes the opcode, and the prefixes that come before it.
std::optional<std::string_view> unrecordable_mnemonic(ByteView prefixes, ByteView code);

}  // namespace drec
