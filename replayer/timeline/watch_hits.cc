#include "replayer/timeline/watch_hits.h"

#include "tracer/control/x86_64/event_hashes.h"

namespace drec {
namespace {

std::uint64_t hash_of(const RemoteMemory& memory, Range range) {
  EventHash hash{HashedEvent::kCall, {}};
  hash_memory(memory, range, hash);
  return hash.extend(0);
}

}  // namespace

std::optional<Watchpoint> first_hit(Watchpoints watchpoints, std::span<const Access> accesses) {
  for (const Watchpoint& watchpoint : watchpoints) {
    for (const Access& access : accesses) {
      const bool counts = (access.reads && watchpoint.kind != Watchpoint::Kind::kWrite) ||
                          (access.writes && watchpoint.kind != Watchpoint::Kind::kRead);
      if (counts && access.bytes.overlaps(watchpoint.range)) return watchpoint;
    }
  }
  return std::nullopt;
}

std::optional<Watchpoint> first_hit(Watchpoints watchpoints, const DecodedCall& call) {
  if (watchpoints.empty()) return std::nullopt;
  std::vector<Access> accesses;
  for (const Piece& input : call.inputs) {
    if (!is_slot(input.kind)) accesses.push_back({.bytes = input.range, .reads = true});
  }
  for (const Piece& write : call.writes) accesses.push_back({.bytes = write.range, .writes = true});
  return first_hit(watchpoints, accesses);
}

WatchedValues::WatchedValues(Watchpoints watchpoints, const RemoteMemory& memory) {
  for (const Watchpoint& watchpoint : watchpoints) {
    if (watchpoint.kind == Watchpoint::Kind::kRead) continue;
    hashes_.emplace_back(watchpoint, hash_of(memory, watchpoint.range));
  }
}

std::optional<Watchpoint> WatchedValues::first_changed(const RemoteMemory& memory) const {
  for (const auto& [watchpoint, hash] : hashes_) {
    if (hash_of(memory, watchpoint.range) != hash) return watchpoint;
  }
  return std::nullopt;
}

}  // namespace drec
