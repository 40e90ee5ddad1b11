#include "replayer/timeline/x86_64/footprint.h"

#include "base/error.h"

namespace drec {

Result<std::optional<Footprint>> Footprint::of(const GuestInstruction& instruction,
                                               HostProcess& host) {
  constexpr std::uint64_t kMostRounds = 4096;
  Footprint footprint{DREC_TRY(host.task().registers())};
  if (instruction.is_irregular || instruction.flow == Flow::kAside ||
      (instruction.is_repeated && footprint.general.rcx > kMostRounds)) {
    return {std::nullopt};
  }
  footprint.accesses = instruction.accesses(footprint.general, footprint.general.rcx);
  for (const Access& access : footprint.accesses) {
    if (!access.writes) continue;
    Bytes bytes = host.memory().read_some(access.bytes);
    if (bytes.size() != access.bytes.size) return {std::nullopt};
    footprint.overwritten.emplace_back(access.bytes.start, std::move(bytes));
  }
  const ZydisISAExt extension = instruction.decoded.meta.isa_ext;
  if (extension != ZYDIS_ISA_EXT_BASE && extension != ZYDIS_ISA_EXT_LONGMODE) {
    footprint.extended = DREC_TRY(XsaveImage::read(host.task()));
  }
  return {std::move(footprint)};
}

Result<> Footprint::undo(HostProcess& host) const {
  for (const auto& [address, bytes] : overwritten) DREC_TRY(host.write(address, bytes));
  host.task().set_registers(general);
  return extended ? extended->write(host.task()) : Result<>{};
}

}  // namespace drec
