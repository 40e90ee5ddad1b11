#include "replayer/divergence.h"

#include <sys/mman.h>

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "base/process_maps.h"
#include "base/text.h"
#include "base/x86_64/own_traps.h"
#include "replayer/inspect/stack.h"
#include "tracer/control/affinity.h"
#include "tracer/control/code/code_file.h"
#include "tracer/control/code/x86_64/generated_code.h"

namespace drec {
namespace {

std::string blame(std::string_view mnemonic, const std::string& place) {
  return fmt::format("{} in {}, which cannot be recorded", mnemonic, place);
}

std::optional<std::string> search_generated_code(const ReplayedSpace& space) {
  constexpr std::uint64_t kMostSearched = std::uint64_t{16} << 20;  // Of each mapping.
  const Result<std::vector<MapsEntry>> maps = read_maps(space.host.tid());
  if (!maps) return std::nullopt;
  for (const MapsEntry& entry : *maps) {
    if ((entry.protection & PROT_EXEC) == 0 || entry.inode != 0) continue;
    const Range range{entry.range.start, std::min(entry.range.size, kMostSearched)};
    if (const auto found = first_unrecordable(space.host.memory().read_some(range))) {
      return blame(found->mnemonic,
                   fmt::format("generated code at {:#x}", (range.start + found->offset).value()));
    }
  }
  return std::nullopt;
}

std::optional<std::string> search_file(const LoadedFile& loaded) {
  std::optional<CodeFile> code = CodeFile::open(*loaded.file);
  // A file that asks cpuid was told that these instructions do not exist.
  if (!code || !code->scan(loaded.offset, loaded.range.size).cpuid.empty()) return std::nullopt;
  for (const std::uint64_t offset : code->find_unrecordable(loaded.offset, loaded.range.size)) {
    constexpr std::size_t kLongestInstruction = 15;
    const auto found = first_unrecordable(code->read(offset, kLongestInstruction));
    // glibc holds xbegin, and takes the loader's word for whether it may use it.
    if (!found || found->mnemonic == "xbegin") continue;
    const std::string name = std::filesystem::path{loaded.path}.filename();
    return blame(found->mnemonic, fmt::format("{}+{:#x}", printable(name), offset));
  }
  return std::nullopt;
}

std::optional<std::string> blame_other_core(const ReplayedSpace& space) {
  const std::optional<std::uint32_t> core = space.state.pinned_core;
  if (!core || last_core_of(space.host.tid()) == core) return std::nullopt;
  return fmt::format(
      "cpuid in generated code, which the recording could not trap; it needs core {} of the "
      "machine that recorded",
      *core);
}

}  // namespace

Result<Divergence> explain(Mismatch mismatch, ReplayedSpace& space) {
  OwnTraps::lift();  // libdw may start threads.
  const LoadedFiles loaded = space.loaded_files();
  std::optional<std::string> cause = search_generated_code(space);
  if (!cause) cause = blame_other_core(space);
  for (const LoadedFile& mapping : loaded.mappings) {
    if (!cause && mapping.is_executable) cause = search_file(mapping);
  }
  const Registers registers = DREC_TRY(space.host.task().registers());
  return Divergence{.event = mismatch.event,
                    .pid = raw(space.state.tasks.pid()),
                    .tid = raw(space.state.tasks.tid()),
                    .kind = std::move(mismatch.kind),
                    .recorded = std::move(mismatch.recorded),
                    .replayed = std::move(mismatch.replayed),
                    .stack = unwind_stack(registers, space.host.memory(), loaded.mappings),
                    .likely_cause = std::move(cause)};
}

Result<Divergence> find_first(std::map<StreamId, Divergence> by_stream, LogReader& log) {
  std::uint64_t events = 0;
  while (const std::optional<StreamItem> next = DREC_TRY(log.next())) {
    const std::uint64_t count = count_events(next->item);
    events += count;
    const auto found = by_stream.find(next->stream);
    if (found == by_stream.end()) continue;
    Divergence& divergence = found->second;
    if (divergence.event <= count) {
      divergence.event += next->first_event - 1;
      return std::move(divergence);
    }
    divergence.event -= count;
  }
  // The numbered part of the log ends before any of them.
  Divergence& any = by_stream.begin()->second;
  any.event = events + 1;
  return std::move(any);
}

}  // namespace drec
