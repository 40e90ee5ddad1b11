// Finding witnesses: words whose values tell one pass of a loop from those just before it.
#pragma once

#include <span>
#include <vector>

#include "base/memory_reader.h"
#include "logformat/items.h"

namespace drec {

// A copy of some pages, made a moment before a position is taken.
class MemorySample {
 public:
  MemorySample(const MemoryReader& memory, std::span<const GuestAddress> pages);

  // Up to `most` of the words that differ now, from as many pages as possible.
  std::vector<item::Position::Witness> changed_words(const MemoryReader& memory,
                                                     std::size_t most) const;

  // False for a page that the sample lacks.
  bool has_changed(GuestAddress address, ByteView now) const;

 private:
  struct Page {
    GuestAddress address;
    std::array<std::uint64_t, kPageSize / sizeof(std::uint64_t)> words;
  };

  std::vector<Page> pages_;
};

}  // namespace drec
