// The hashes of an address space's pages, and their sum.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "base/address.h"
#include "hashcheck/page_hashes.h"
#include "logformat/items.h"

namespace drec {

class PageHashTable {
 public:
  // Makes `hashes`, which ascend within `range`, all that it holds there. Appends the differences.
  void replace(Range range, std::span<const PageHash> hashes,
               std::vector<item::Position::Page>& changed);

  std::optional<std::uint32_t> hash_of(GuestAddress page) const;
  std::uint64_t low() const { return static_cast<std::uint64_t>(sum_); }
  std::uint64_t high() const { return static_cast<std::uint64_t>(sum_ >> 64); }

 private:
  // Neighbours share a node, which spares a walk over the table a cache miss for each page.
  static constexpr std::uint64_t kBlockSize = 64 * kPageSize;
  struct Block {
    std::array<__uint128_t, kBlockSize / kPageSize> hashes{};  // 0 where there is no page.
    int pages = 0;
  };

  static GuestAddress block_start(GuestAddress page) { return page - page.value() % kBlockSize; }

  std::map<GuestAddress, Block> blocks_;
  __uint128_t sum_ = 0;
};

}  // namespace drec
