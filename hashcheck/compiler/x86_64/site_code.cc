#include "hashcheck/compiler/x86_64/site_code.h"

#include <fmt/core.h>

#include "base/ids.h"
#include "hashcheck/compiler/x86_64/instructions.h"

extern "C" const char drec_hash_support[];  // In embedded_support.S.

namespace drec::compiler {
namespace {

using Action = Site::Action;

class SiteWriter {
 public:
  SiteWriter(const Site& site, std::uint64_t identity, const SiteSetting& setting)
      : site_(site), identity_(identity), setting_(setting) {}

  std::string write() const {
    if (site_.action == Action::kHandInTally || site_.action == Action::kHandInMark) {
      const bool has_r11 = setting_.tally == TallyRegister::kScratch ||
                           (site_.is_at_call && !site_.before->needs_scratch_register);
      const bool is_one_add = site_.action == Action::kHandInMark &&
                              setting_.kind == SlotKind::kEdges && !setting_.is_for_library &&
                              are_flags_free(*site_.before);
      return has_r11 || is_one_add ? hand_in_by_r11() : hand_in_by_stack();
    }
    return setting_.tally == TallyRegister::kScratch ? tally_in_r11() : tally_in_vector();
  }

 private:
  // Never so small that it would get a short encoding.
  std::int32_t constant() const { return static_cast<std::int32_t>((identity_ | 0x100) & ~0x200); }
  bool stirs() const {
    return site_.action == Action::kStirTally && setting_.kind == SlotKind::kPath;
  }

  std::string tally_in_r11() const {
    if (site_.action == Action::kStartTally) return fmt::format("movl ${}, %r11d\n", constant());
    return stirs() ? fmt::format("leaq {}(%r11,%r11,8), %r11\nbswap %r11\n", constant())
                   : fmt::format("leaq {}(%r11), %r11\n", constant());
  }

  // "OPERATION SOURCE, tally". With AVX the tally is named as the other source too, if there is
  // one.
  std::string vector(std::string_view operation, std::string_view source, bool reads) const {
    const std::string tally = fmt::format("%xmm{}", raw(setting_.tally));
    return setting_.uses_avx
               ? fmt::format("v{} {}, {}{}\n", operation, source, reads ? tally + ", " : "", tally)
               : fmt::format("{} {}, {}\n", operation, source, tally);
  }

  std::string tally_in_vector() const {
    const std::string label = fmt::format(".Ldrec_{:x}", identity_);
    const std::string place = label + "(%rip)";
    // Odd words, so that multiplying loses nothing.
    const std::uint64_t value = stirs() ? identity_ | 0x0001000100010001 : identity_;
    std::string code = fmt::format(
        ".pushsection .rodata.cst16,\"aM\",@progbits,16\n.p2align 4\n{}: .quad {:#x}, 0\n"
        ".popsection\n",
        label, value);
    if (site_.action == Action::kStartTally) return code + vector("movdqa", place, false);
    code += vector("paddq", place, true);
    if (!stirs()) return code;
    return code + vector("pmullw", place, true) +
           vector("pshuflw $0x39,", fmt::format("%xmm{}", raw(setting_.tally)), false);
  }

  std::string move_vector_tally(std::string_view to) const {
    return fmt::format("{}movq %xmm{}, {}\n", setting_.uses_avx ? "v" : "", raw(setting_.tally),
                       to);
  }

  std::string hand_in_by_r11() const {
    const bool has_tally = site_.action == Action::kHandInTally;
    const bool in_vector = has_tally && setting_.tally != TallyRegister::kScratch;
    std::string code = in_vector ? move_vector_tally("%r11") : "";
    if (setting_.is_for_library) {
      code += has_tally ? fmt::format("addq ${}, %r11\n", constant())
                        : fmt::format("movl ${}, %r11d\n", constant());
      const bool returns = site_.before->mnemonic.starts_with("ret");
      return code + fmt::format("{} __drec_{}_hand_in\n", returns ? "jmp" : "call",
                                name_of(setting_.kind));
    }
    if (setting_.kind == SlotKind::kEdges) {
      constexpr std::string_view kSlot = "%fs:__drec_hashes@tpoff+16";
      if (!has_tally) return fmt::format("addq ${}, {}\n", constant(), kSlot);
      return code + fmt::format("addq ${}, %r11\naddq %r11, {}\n", constant(), kSlot);
    }
    constexpr std::string_view kSlot = "%fs:__drec_hashes@tpoff";
    code += fmt::format("{} {}, %r11\n", has_tally ? "addq" : "movq", kSlot);
    // With the factor of a stir, a mark could move from one tally to a later one and go unnoticed.
    return code + fmt::format("leaq {}(%r11,%r11,4), %r11\nbswap %r11\nmovq %r11, {}\n", constant(),
                              kSlot);
  }

  // It changes no register, no flag, and nothing in the red zone.
  std::string hand_in_by_stack() const {
    const auto move_stack = [&](int down) {
      return fmt::format("leaq {}(%rsp), %rsp\n", -down) +
             (site_.before->frame_moves_with_stack
                  ? fmt::format(".cfi_adjust_cfa_offset {}\n", down)
                  : "");
    };
    constexpr int kRedZoneAndArguments = 128 + 16;
    return move_stack(kRedZoneAndArguments) + fmt::format("movq ${}, 8(%rsp)\n", constant()) +
           (site_.action == Action::kHandInTally ? move_vector_tally("(%rsp)")
                                                 : "movq $0, (%rsp)\n") +
           fmt::format("call __drec_{}_hand_in_by_stack\n", name_of(setting_.kind)) +
           move_stack(-kRedZoneAndArguments);
  }

  const Site& site_;
  std::uint64_t identity_;
  const SiteSetting& setting_;
};

}  // namespace

TallyRegister choose_tally_register(const Function& function, Assembly::Author author) {
  if (function.has_opaque_code) return TallyRegister::kNone;
  if (!function.uses_scratch_register) return TallyRegister::kScratch;
  if (author == Assembly::Author::kGcc) return TallyRegister::kNone;
  constexpr std::uint8_t kFirstWithoutArgument = 8;
  for (std::uint8_t number = 15; number >= kFirstWithoutArgument; --number) {
    if (!function.vector_registers[number]) return TallyRegister{number};
  }
  return TallyRegister::kNone;
}

std::string site_code(const Site& site, std::uint64_t identity, const SiteSetting& setting) {
  return SiteWriter{site, identity, setting}.write();
}

std::string jump_unless(std::string_view conditional_jump, std::string_view label) {
  const std::string_view condition = conditional_jump.substr(1);
  return condition.starts_with('n') ? fmt::format("j{} {}\n", condition.substr(1), label)
                                    : fmt::format("jn{} {}\n", condition, label);
}

std::string support_code(SlotKind kind) {
  return fmt::format("{}drec_support_for {}, {}, {}\n", drec_hash_support, name_of(kind), raw(kind),
                     kAnnounceSlot);
}

}  // namespace drec::compiler
