// What a file's tables say about a range of its code.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "tracer/control/code/file_reader.h"

namespace drec {

enum class Contents : std::uint8_t {
  kFunction,
  kFunctionWithLandingPads,  // The unwinder enters it at places that no branch names.
  kData,
  kUnknown,
};

struct Extent {
  CodeRange addresses;  // Empty for a symbol without a size, which marks only an entry.
  Contents contents = Contents::kUnknown;
};

struct Neighbours {
  std::optional<Extent> last;  // The last extent that begins at or before some address.
  std::uint64_t next_begin = std::numeric_limits<std::uint64_t>::max();
};

// Of extents that begin together, the longest comes first.
inline void sort_extents(std::vector<Extent>& extents) {
  std::sort(extents.begin(), extents.end(), [](const Extent& left, const Extent& right) {
    return left.addresses.begin != right.addresses.begin
               ? left.addresses.begin < right.addresses.begin
               : left.addresses.end > right.addresses.end;
  });
}

inline Neighbours neighbours_in(const std::vector<Extent>& sorted, std::uint64_t address) {
  const auto next = std::partition_point(sorted.begin(), sorted.end(), [&](const Extent& extent) {
    return extent.addresses.begin <= address;
  });
  Neighbours neighbours;
  if (next != sorted.begin()) neighbours.last = next[-1];
  if (next != sorted.end()) neighbours.next_begin = next->addresses.begin;
  return neighbours;
}

}  // namespace drec
