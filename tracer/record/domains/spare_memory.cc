#include "tracer/record/domains/spare_memory.h"

#include <sys/mman.h>
#include <sys/syscall.h>

#include <algorithm>

#include "base/error.h"
#include "preload/shared_state.h"
#include "tracer/control/injector.h"

namespace drec {

Result<> SpareMemory::map(StoppedTask& task) {
  if (!range_.empty()) return {};
  constexpr std::uint64_t kMost = std::uint64_t{256} << 20;
  constexpr std::uint64_t kLeast = std::uint64_t{1} << 20;
  Injector injector{task};
  for (std::uint64_t size = kMost; size >= kLeast; size /= 4) {
    const Range wanted{kRuntimeArea.start - size, size};
    const std::int64_t mapped = DREC_TRY(
        injector.attempt(SYS_mmap, wanted.start, wanted.size, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1, 0));
    if (is_error(mapped)) continue;
    // A huge page would be cleared for the sake of a few bytes.
    DREC_TRY(injector.attempt(SYS_madvise, wanted.start, wanted.size, MADV_NOHUGEPAGE));
    adopt(wanted);
    return {};
  }
  return failure(
      "cannot map 1 MiB below {:#x} for the guest's threads; raise its limit on memory (ulimit -v)",
      kRuntimeArea.start.value());
}

void SpareMemory::adopt(Range range) {
  range_ = range;
  if (!range.empty()) free_ = {{range.start, range.size}};
}

SpareMemory::Piece SpareMemory::take(std::uint64_t size) {
  size = round_up_to_page(size);
  const auto gap = std::ranges::find_if(free_, [&](const auto& one) { return one.second >= size; });
  if (gap == free_.end()) return nullptr;
  const Range piece{gap->first, size};
  if (gap->second > size) free_.emplace(piece.end(), gap->second - size);
  free_.erase(gap);
  return {new Range{piece}, [this](const Range* taken) {
            give_back(*taken);
            delete taken;
          }};
}

void SpareMemory::give_back(Range piece) {
  if (const auto above = free_.extract(piece.end())) piece.size += above.mapped();
  const auto next = free_.lower_bound(piece.start);
  if (next != free_.begin()) {
    auto& [start, size] = *std::prev(next);
    if (start + size == piece.start) {
      size += piece.size;
      return;
    }
  }
  free_.emplace(piece.start, piece.size);
}

}  // namespace drec
