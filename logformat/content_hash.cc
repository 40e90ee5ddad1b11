#include "logformat/content_hash.h"

#include <algorithm>
#include <cstring>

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

Hash128 hash_pages(std::uint64_t offset, ByteView piece) {
  Hash128 sum;
  for (std::size_t start = 0; start < piece.size(); start += kPageSize) {
    const ByteView page = page_at(piece, start);
    if (!is_zero(page)) sum = sum + wide_checksum(page, offset + start);
  }
  return sum;
}

}  // namespace drec::logformat
