#include "logformat/content_hash.h"

#include <algorithm>
#include <cstring>
#include <new>

#include "base/address.h"

namespace drec::logformat {
namespace {

ByteView page_at(ByteView bytes, std::size_t offset) {
  return bytes.subspan(offset, std::min<std::size_t>(kPageSize, bytes.size() - offset));
}

bool is_zero(ByteView page) {
  return page[0] == 0 && std::memcmp(page.data(), page.data() + 1, page.size() - 1) == 0;
}

}  // namespace

ByteView first_data_run(ByteView bytes) {
  std::size_t start = 0;
  while (start < bytes.size() && is_zero(page_at(bytes, start))) start += kPageSize;
  if (start >= bytes.size()) return {};
  std::size_t end = start;
  while (end < bytes.size() && !is_zero(page_at(bytes, end))) end += kPageSize;
  return bytes.subspan(start, std::min(end, bytes.size()) - start);
}

ContentHasher::ContentHasher() : state_(XXH3_createState(), XXH3_freeState) {
  if (!state_) throw std::bad_alloc{};
  XXH3_128bits_reset(state_.get());
}

void ContentHasher::add(std::uint64_t offset, ByteView bytes) {
  for (std::size_t start = 0; start < bytes.size(); start += kPageSize) {
    const ByteView page = page_at(bytes, start);
    if (is_zero(page)) continue;
    update(bytes_of(std::uint64_t{offset + start}));
    update(page);
  }
}

Hash128 ContentHasher::finish(std::uint64_t size) {
  update(bytes_of(size));
  const XXH128_hash_t hash = XXH3_128bits_digest(state_.get());
  return {hash.low64, hash.high64};
}

void ContentHasher::update(ByteView bytes) {
  XXH3_128bits_update(state_.get(), bytes.data(), bytes.size());
}

}  // namespace drec::logformat
