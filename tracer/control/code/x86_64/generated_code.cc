#include "tracer/control/code/x86_64/generated_code.h"

#include "tracer/control/code/x86_64/opcode_search.h"

namespace drec {

bool may_hold_cpuid(ByteView code) {
  for (std::size_t at = 0; (at = find_patched_opcode(code, at)) < code.size(); ++at) {
    if (is_cpuid(code.subspan(at))) return true;
  }
  return false;
}

std::optional<Unrecordable> first_unrecordable(ByteView code) {
  for (std::size_t at = 0; at < code.size(); ++at) {
    if (const auto mnemonic = unrecordable_mnemonic(code.first(at), code.subspan(at))) {
      return Unrecordable{at, *mnemonic};
    }
  }
  return std::nullopt;
}

}  // namespace drec
