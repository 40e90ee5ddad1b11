#include "hashcheck/page_hash_table.h"

#include <iterator>

namespace drec {

void PageHashTable::replace(Range range, std::span<const PageHash> hashes,
                            std::vector<item::Position::Page>& changed) {
  for (auto node = blocks_.lower_bound(block_start(range.start));;) {
    if (!hashes.empty() && (node == blocks_.end() || hashes.front().address < node->first)) {
      node = blocks_.try_emplace(node, block_start(hashes.front().address));
    }
    if (node == blocks_.end() || node->first >= range.end()) return;

    auto& [start, block] = *node;
    const Range part = range.intersection({start, kBlockSize});
    for (GuestAddress page = part.start; page < part.end(); page = page + kPageSize) {
      __uint128_t hash = 0;
      if (!hashes.empty() && hashes.front().address == page) {
        hash = __uint128_t{hashes.front().high} << 64 | hashes.front().low;
        hashes = hashes.subspan(1);
      }
      __uint128_t& held = block.hashes[(page - start) / kPageSize];
      if (hash == held) continue;
      if (held == 0) ++block.pages;
      if (hash == 0) --block.pages;
      sum_ += hash - held;
      held = hash;
      changed.push_back({page, static_cast<std::uint32_t>(hash)});
    }
    node = block.pages == 0 ? blocks_.erase(node) : std::next(node);
  }
}

std::optional<std::uint32_t> PageHashTable::hash_of(GuestAddress page) const {
  const auto node = blocks_.find(block_start(page));
  if (node == blocks_.end()) return std::nullopt;
  const __uint128_t hash = node->second.hashes[(page - node->first) / kPageSize];
  if (hash == 0) return std::nullopt;
  return static_cast<std::uint32_t>(hash);
}

}  // namespace drec
