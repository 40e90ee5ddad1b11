#include "tracer/control/code/race_sites.h"

#include <algorithm>
#include <array>
#include <span>

#include "tracer/control/code/x86_64/decoder.h"
#include "tracer/control/code/x86_64/listing.h"

namespace drec {
namespace {

using SiteKind = RaceSite::Kind;

bool keeps_frame_pointer(ByteView code) {
  constexpr std::array<std::uint8_t, 3> kCopyOfStackPointer{0x48, 0x89, 0xe5};  // mov %rsp,%rbp
  constexpr std::size_t kLongestPrologue = 24;
  const ByteView prologue = code.first(std::min(code.size(), kLongestPrologue));
  return std::search(prologue.begin(), prologue.end(), kCopyOfStackPointer.begin(),
                     kCopyOfStackPointer.end()) != prologue.end();
}

bool may_be_shared(const ZydisDecodedOperand& operand, bool has_frame_pointer) {
  if (operand.type != ZYDIS_OPERAND_TYPE_MEMORY || operand.mem.type != ZYDIS_MEMOP_TYPE_MEM) {
    return false;
  }
  return operand.mem.segment != ZYDIS_REGISTER_FS && operand.mem.base != ZYDIS_REGISTER_RSP &&
         !(has_frame_pointer && operand.mem.base == ZYDIS_REGISTER_RBP);
}

std::optional<RaceSite> judge(const CodeInstruction& instruction, ByteView code,
                              bool has_frame_pointer) {
  RaceSite site{.offset = instruction.offset};
  if (instruction.kind == InstructionFlow::Kind::kCall) return site;
  ZydisDecodedInstruction decoded;
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands;
  if (instruction.kind != InstructionFlow::Kind::kOrdinary ||
      ZYAN_FAILED(ZydisDecoderDecodeFull(&zydis_decoder(), code.data(), code.size(), &decoded,
                                         operands.data()))) {
    return std::nullopt;
  }
  const bool is_atomic =
      (decoded.attributes & ZYDIS_ATTRIB_HAS_LOCK) != 0 || decoded.mnemonic == ZYDIS_MNEMONIC_XCHG;
  for (const auto& operand : std::span{operands}.first(decoded.operand_count_visible)) {
    if (!may_be_shared(operand, has_frame_pointer)) continue;
    const bool loads = (operand.actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0;
    const bool stores = (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
    // The bit that these name can lie far from their operand.
    const bool is_bit_test = decoded.meta.category == ZYDIS_CATEGORY_BITBYTE;
    site.kind = stores ? SiteKind::kStore : SiteKind::kLoad;
    if (loads && stores && !is_bit_test && operand.size <= 64) site.kind = SiteKind::kUpdate;
    if (is_atomic) site.kind = SiteKind::kAtomic;
    site.access_size = static_cast<std::uint8_t>(operand.size / 8);
    return site;
  }
  return std::nullopt;
}

}  // namespace

std::vector<RaceSite> find_race_sites(FileReader& file, const Stretch& function) {
  const std::optional<Listing> listing = list_whole(file, function);
  const Bytes code = file.read(function.offsets.begin, function.offsets.size());
  if (!listing || code.size() != function.offsets.size()) return {};
  const bool has_frame_pointer = keeps_frame_pointer(code);
  std::vector<RaceSite> sites;
  for (const CodeInstruction& instruction : listing->instructions) {
    const ByteView rest = ByteView{code}.subspan(instruction.offset - function.offsets.begin);
    if (const auto site = judge(instruction, rest, has_frame_pointer)) sites.push_back(*site);
  }
  return sites;
}

}  // namespace drec
