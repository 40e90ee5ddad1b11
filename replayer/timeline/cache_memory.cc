#include "replayer/timeline/cache_memory.h"

#include <sys/mman.h>

#include <algorithm>

#include "base/error.h"

namespace drec {
namespace {

constexpr std::uint64_t kArenaSize = std::uint64_t{64} << 20;
constexpr std::size_t kMostArenas = 8;
constexpr std::uint64_t kNear = std::uint64_t{1} << 30;
// A guest that runs off the end of a mapping must still fault.
constexpr std::uint64_t kMargin = std::uint64_t{16} << 20;

constexpr Range kUserSpace = Range::between(GuestAddress{}, GuestAddress{0x7fff'ffff'f000});
constexpr Range kLowAddresses = Range::between(GuestAddress{}, kRuntimeArea.start);

std::uint64_t distance(GuestAddress a, GuestAddress b) { return std::max(a, b) - std::min(a, b); }

std::optional<Range> take_free_place(PageSet& used, Range within, GuestAddress near,
                                     std::uint64_t size) {
  std::optional<Range> best;
  for (const Range gap : used.gaps_within(within)) {
    if (gap.size < size + 2 * kMargin) continue;
    const GuestAddress start = std::clamp(near, gap.start + kMargin, gap.end() - kMargin - size);
    if (!best || distance(start, near) < distance(best->start, near)) best = Range{start, size};
  }
  if (best) used.add(*best);
  return best;
}

}  // namespace

CacheMemory::CacheMemory(std::vector<Range> parts, Descriptor file, Mapping mapping)
    : parts_(std::move(parts)),
      file_(std::make_shared<Descriptor>(std::move(file))),
      mapping_(std::move(mapping)) {}

Result<CacheMemory> CacheMemory::create(const AddressUse& use) {
  PageSet used = use.mapped;
  used.add(kRuntimeArea);
  const std::optional<Range> tables =
      take_free_place(used, kLowAddresses, GuestAddress{kNear}, sizeof(CacheTables));
  std::vector<Range> parts{tables.value_or(Range{})};
  std::uint64_t size = sizeof(CacheTables);
  for (const Range code : use.executable.runs_within(kUserSpace)) {
    const auto is_near = [&](Range arena) { return distance(arena.start, code.start) < kNear; };
    if (parts.size() > kMostArenas || std::any_of(parts.begin() + 1, parts.end(), is_near))
      continue;
    const std::optional<Range> arena = take_free_place(used, kUserSpace, code.start, kArenaSize);
    if (!arena || (parts.size() > 1 && !is_near(*arena))) continue;
    parts.push_back(*arena);
    size += kArenaSize;
  }
  if (!tables || parts.size() == 1) {
    return failure(
        "cannot debug this process: it leaves no 33 MiB free below 2 GiB, or has no code");
  }
  Descriptor file = DREC_TRY(Descriptor::create_in_memory("drec-code"));
  DREC_TRY(file.resize(size));
  Mapping mapping = DREC_TRY(Mapping::share(file, size));
  return CacheMemory{std::move(parts), std::move(file), std::move(mapping)};
}

Result<> CacheMemory::map_into(HostProcess& host) const {
  HostCalls calls;
  std::uint64_t offset = 0;
  for (const Range part : parts_) {
    DREC_TRY(calls.map(
        {.range = part, .protection = PROT_READ | PROT_EXEC, .shared = true, .offset = offset},
        file_));
    offset += part.size;
  }
  return host.issue(calls);
}

CacheTables& CacheMemory::tables() const {
  return *reinterpret_cast<CacheTables*>(mapping_.bytes().data());
}

std::size_t CacheMemory::arena_nearest_to(GuestAddress address) const {
  const auto distance_to = [&](Range arena) { return distance(arena.start, address); };
  return std::ranges::min_element(arenas(), {}, distance_to) - arenas().begin();
}

bool CacheMemory::overlaps(Range range) const {
  return std::ranges::any_of(parts_, [&](Range part) { return part.overlaps(range); });
}

std::uint8_t* CacheMemory::at(GuestAddress address) const {
  auto part = parts_.begin();
  std::uint8_t* start = mapping_.bytes().data();
  for (; !part->contains(address); ++part) start += part->size;
  return start + (address - part->start);
}

void CacheMemory::write(GuestAddress address, ByteView bytes) const {
  std::ranges::copy(bytes, at(address));
}

}  // namespace drec
