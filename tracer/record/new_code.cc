#include "tracer/record/new_code.h"

#include <sys/mman.h>

#include <algorithm>

#include "base/error.h"
#include "tracer/control/code/x86_64/generated_code.h"
#include "tracer/control/page_cache.h"
#include "tracer/control/x86_64/traps.h"
#include "tracer/record/chaos/planting.h"
#include "tracer/record/faults/allocators.h"

namespace drec {
namespace {

Result<CodeFile::Findings> scan(StoppedGuest& guest, const FileMapping& mapping, MappedFile& file) {
  constexpr std::uint64_t kSlowSize = std::uint64_t{8} << 20;
  const std::pair part{mapping.offset, mapping.range.size};
  if (const auto known = file.scans.find(part); known != file.scans.end()) return known->second;
  const bool is_slow = mapping.range.size > kSlowSize;
  // Other domains use the file's own meanwhile.
  std::optional<CodeFile> copy = is_slow ? CodeFile::open(file.descriptor) : std::nullopt;
  CodeFile& code = copy ? *copy : *file.code;
  CodeFile::Findings findings;
  DREC_TRY(guest.recorder.run_aside(*guest.space.domain, guest.stopped, copy.has_value(),
                                    [&] { findings = code.scan(part.first, part.second); }));
  return file.scans[part] = findings;
}

Result<> prepare_elf_code(StoppedGuest& guest, const FileMapping& mapping, MappedFile& file) {
  AddressSpace& space = guest.space;
  const CodeFile::Findings findings = DREC_TRY(scan(guest, mapping, file));
  if (!file.code) return {};  // It has become live meanwhile.
  // Logged even with cpuid faulting, for a replay on a CPU that lacks it.
  item::CpuidSites sites;
  const PageCache memory{space.memory};
  for (const std::uint64_t offset : findings.cpuid) {
    const GuestAddress site = mapping.address_of(offset);
    std::array<std::uint8_t, 2> opcode{};
    if (memory.read_some(site, opcode) != opcode.size() || !may_hold_cpuid(opcode)) continue;
    if (!space.cpuid_faulting) DREC_TRY(plant_cpuid_trap(space.memory, site));
    sites.addresses.push_back(site);
  }
  if (!sites.addresses.empty()) space.log(std::move(sites));
  for (const std::uint64_t offset : findings.xgetbv) {
    const Range site{mapping.address_of(offset), kXgetbvTrap.size()};
    if (mapping.range.intersection(site) == site &&
        std::ranges::equal(space.memory.read_some(site), kXgetbvInstruction)) {
      DREC_TRY(space.edit(site.start, kXgetbvTrap));
    }
  }
  for (const std::uint64_t offset : findings.resolver_restores) {
    DREC_TRY(space.patcher.patch_resolver(guest.stopped, mapping.address_of(offset)));
  }
  DREC_TRY(space.patcher.patch_known_sites(guest.stopped, mapping));
  DREC_TRY(watch_allocators_in(guest, mapping));
  return guest.task.chaos ? plant_in_new_code(guest, mapping) : Result<>{};
}

bool holds_cpuid_bytes(const RemoteMemory& memory, Range range) {
  constexpr std::uint64_t kStep = std::uint64_t{256} << 10;
  for (std::uint64_t done = 0; done < range.size; done += kStep) {
    // One byte more, for an instruction that straddles two steps.
    const Range part = range.intersection({range.start + done, kStep + 1});
    if (may_hold_cpuid(memory.read_some(part))) return true;
  }
  return false;
}

void guard_generated_code(StoppedGuest& guest, Range range, bool may_change) {
  if (range.empty() || guest.space.cpuid_faulting || guest.space.pinned_core) return;
  if (!may_change && !holds_cpuid_bytes(guest.space.memory, range)) return;
  guest.space.pinned_core = guest.recorder.cores.pin(guest.task.tid, std::nullopt);
  guest.space.log(item::PinToCore{*guest.space.pinned_core});
  guest.recorder.warnings.add(
      "the guest generates code and this CPU cannot trap cpuid there, so the guest stays on one "
      "core; if that code runs cpuid, as a JVM's does, --cpu does not reach it, and the log "
      "replays only on this machine");
}

}  // namespace

Result<> prepare_new_code(StoppedGuest& guest, Range range, int protection) {
  if ((protection & PROT_EXEC) == 0) return {};
  const bool writable = (protection & PROT_WRITE) != 0;
  GuestAddress next = range.start;
  for (const FileMapping& mapping : guest.space.mappings.within(range)) {
    guard_generated_code(guest, Range::between(next, mapping.range.start), writable);
    next = mapping.range.end();
    MappedFile& file = guest.recorder.files.at(mapping.file);
    if (file.code && !mapping.shared) DREC_TRY(prepare_elf_code(guest, mapping, file));
    if (!file.code || mapping.shared || writable)
      guard_generated_code(guest, mapping.range, writable || file.live);
  }
  guard_generated_code(guest, Range::between(next, range.end()), writable);
  return {};
}

}  // namespace drec
