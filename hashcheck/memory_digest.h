// The memory digest: the sum, modulo 2^128, of an address space's page hashes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "base/address.h"
#include "drec/result.h"
#include "hashcheck/page_hashes.h"
#include "logformat/items.h"

namespace drec {

inline constexpr std::size_t kMaxDigestSpans = 256;

// Each page has a span of its own while there are few enough. A span's sum is the low 32 bits of
// the sum of its pages, and the first span also covers everything below it.
Result<item::Digest> take_digest(const AddressSpaceView& space);

struct DigestMismatch {
  // The first span that differs, narrowed to its first recorded page and the pages that it holds
  // now. Empty if only the total differs.
  Range range;
  std::uint64_t low = 0, high = 0;  // The replayed digest.
};

// Nothing if the memory has the recorded digest.
Result<std::optional<DigestMismatch>> check_digest(const AddressSpaceView& space,
                                                   const item::Digest& recorded);

}  // namespace drec
