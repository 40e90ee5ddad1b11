#include "workflows/hash/tree_hash.h"

#include <algorithm>

#include "base/error.h"
#include "workflows/conduct/crash_places.h"
#include "workflows/conduct/deeds.h"
#include "workflows/conduct/payloads.h"
#include "workflows/conduct/running_hash.h"

namespace drec {
namespace {

// Of a strand, for the case that it is not instrumented.
struct Conduct {
  RunningHash deeds;
  RunningHash output;
  bool has_printed = false;  // From its memory.
};

using Conducts = std::vector<Conduct>;

Result<Strands> read_deeds(const std::filesystem::path& log, Conducts& conducts) {
  Strands strands = DREC_TRY(read_strands(log, [&](const StrandItem& item) {
    conducts.resize(std::max(conducts.size(), item.index + 1));
    Conduct& conduct = conducts[item.index];
    if (const std::optional<std::uint32_t> deed = deed_of(item)) conduct.deeds.add(*deed);
    if (const auto* output = std::get_if<item::Output>(&item.item)) {
      conduct.deeds.add(raw(output->channel)).add(output->bytes);
    }
    if (item.call == nullptr) return;
    for (const Piece& piece : item.call->inputs) conduct.has_printed |= is_output(piece.kind);
  }));
  conducts.resize(strands.all.size());
  return strands;
}

Result<> read_output(const std::filesystem::path& log, bool may_handle_sigsegv,
                     Conducts& conducts) {
  Payloads<std::uint64_t> payloads{[](ByteView bytes) { return RunningHash{}.add(bytes).value(); }};
  DREC_TRY(payloads.collect(log, may_handle_sigsegv));
  DREC_TRY(read_strands(log, [&](const StrandItem& item) {
    if (item.call == nullptr) return;
    payloads.take(item, [&](PieceKind kind, std::uint64_t hash) {
      if (is_output(kind)) conducts[item.index].output.add(raw(kind)).add(hash);
    });
  }));
  return {};
}

// A thread may be ended before its first event, which alone would show that it is instrumented.
std::vector<bool> find_instrumented(const std::vector<Strand>& strands) {
  std::vector<bool> found;
  for (const Strand& strand : strands) {
    const bool inherits = strand.parent && strand.birth != Strand::Birth::kExec;
    found.push_back(strand.is_instrumented() || (inherits && found[*strand.parent]));
  }
  return found;
}

RunningHash hash_own_part(const Strand& strand, bool is_instrumented, const Conduct& conduct) {
  RunningHash hash;
  hash.add(raw(strand.birth));
  if (strand.exit) hash.add(std::uint64_t{strand.exit->killed}).add(strand.exit->code);
  if (const std::optional<std::uint64_t> place = strand.crash_place()) hash.add(*place);
  if (!is_instrumented) return hash.add(conduct.deeds.value()).add(conduct.output.value());
  return hash.add(bytes_of(strand.slots[raw(SlotKind::kPath)].value_or(HashSlot{})));
}

}  // namespace

Result<std::uint64_t> hash_tree(const std::filesystem::path& log, bool may_handle_sigsegv,
                                Coverage& coverage) {
  Conducts conducts;
  std::vector<Strand> strands = DREC_TRY(read_deeds(log, conducts)).all;
  DREC_TRY(locate_crashes(log, may_handle_sigsegv, strands));
  const std::vector<bool> instrumented = find_instrumented(strands);
  bool needs_output = false;
  for (std::size_t index = 0; index < strands.size(); ++index) {
    const Strand& strand = strands[index];
    for (const SlotKind kind : kSlotKinds)
      coverage.slots[raw(kind)] |= strand.slots[raw(kind)].has_value();
    if (instrumented[index]) continue;
    coverage.plain_programs.insert(strand.program);
    needs_output |= conducts[index].has_printed;
  }
  if (needs_output) DREC_TRY(read_output(log, may_handle_sigsegv, conducts));

  // One sum for all, so that it does not matter which thread has done a piece of work.
  std::uint64_t edges = 0;
  std::vector<std::uint64_t> subtrees(strands.size());
  for (std::size_t index = strands.size(); index-- > 0;) {
    const Strand& strand = strands[index];
    const HashSlot own_edges = strand.slots[raw(SlotKind::kEdges)].value_or(HashSlot{});
    edges += own_edges.current + own_edges.before_reset;
    RunningHash hash = hash_own_part(strand, instrumented[index], conducts[index]);
    for (const std::size_t child : strand.offspring) hash.add(subtrees[child]);
    subtrees[index] = hash.value();
  }
  return RunningHash{}.add(subtrees.empty() ? 0 : subtrees.front()).add(edges).value();
}

}  // namespace drec
