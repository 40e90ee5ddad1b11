#include "tracer/record/domains/spare_memory.h"

#include <sys/mman.h>
#include <sys/syscall.h>

#include <algorithm>

#include "base/error.h"
#include "preload/shared_state.h"
#include "tracer/control/injector.h"

namespace drec {

Result<> SpareMemory::make_room(StoppedTask& task, std::uint64_t size, std::uint64_t limit) {
  constexpr std::uint64_t kLeastGrowth = std::uint64_t{256} << 10;
  if (size == 0 || size > limit || find_gap(size) != free_.end()) return {};
  const std::uint64_t growth = std::max(round_up_to_page(size), kLeastGrowth);
  if (range_.size + growth > limit) return {};

  const Range added{kRuntimeArea.start - range_.size - growth, growth};
  Injector injector{task};
  const std::int64_t mapped = DREC_TRY(
      injector.attempt(SYS_mmap, added.start, added.size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1, 0));
  if (is_error(mapped)) return {};
  // A huge page would be cleared for the sake of a few bytes.
  DREC_TRY(injector.attempt(SYS_madvise, added.start, added.size, MADV_NOHUGEPAGE));
  range_ = {added.start, range_.size + growth};
  give_back(added);
  return {};
}

SpareMemory::Gaps::iterator SpareMemory::find_gap(std::uint64_t size) {
  return std::ranges::find_if(free_, [&](const auto& gap) { return gap.second >= size; });
}

void SpareMemory::adopt(Range range) {
  range_ = range;
  if (!range.empty()) free_ = {{range.start, range.size}};
}

SpareMemory::Piece SpareMemory::take(std::uint64_t size) {
  size = round_up_to_page(size);
  const auto gap = find_gap(size);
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
