// Searches code that a guest generated. Where its instructions start is unknown, so these go by
// opcode bytes alone: a match is a suspicion to report, never a place to patch.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "base/bytes.h"

namespace drec {

bool may_hold_cpuid(ByteView code);

// An instruction whose result differs between runs and that cannot be trapped.
struct Unrecordable {
  std::size_t offset;
  std::string_view mnemonic;
};
std::optional<Unrecordable> first_unrecordable(ByteView code);

}  // namespace drec
