// The instructions at a site, in AT&T syntax.
#pragma once

#include <cstdint>
#include <string>

#include "base/hash_slots.h"
#include "hashcheck/compiler/assembly.h"
#include "hashcheck/compiler/sites.h"
#include "hashcheck/site_table.h"

namespace drec::compiler {

// Without it, gcc keeps values there across a call to a function that it knows not to use it.
inline constexpr std::string_view kReserveScratchRegister = "-ffixed-r11";

// One that the function leaves alone, and that its callers do not expect to be kept.
TallyRegister choose_tally_register(const Function& function, Assembly::Author author);

struct SiteSetting {
  SlotKind kind = SlotKind::kPath;
  bool is_for_library = false;
  TallyRegister tally = TallyRegister::kNone;
  bool uses_avx = false;  // Mixing encodings is slow.
};

// `identity` is random, and the site's constant is taken from it.
std::string site_code(const Site& site, std::uint64_t identity, const SiteSetting& setting);

// For a site before a conditional tail call, which must be skipped if the call is.
std::string jump_unless(std::string_view conditional_jump, std::string_view label);

// What sites call, and the rest that a program needs, for the linker to keep once.
std::string support_code(SlotKind kind);

}  // namespace drec::compiler
