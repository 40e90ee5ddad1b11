#include "tracer/control/page_cache.h"

#include <algorithm>

namespace drec {

std::size_t PageCache::read_some(GuestAddress address, MutableByteView out) const {
  if (out.size() > kPageSize) return memory_.read_some(address, out);
  std::size_t done = 0;
  while (done < out.size()) {
    const GuestAddress next = address + done;
    const Bytes* page = page_at(next.page_start());
    if (page == nullptr) break;
    const std::size_t offset = next - next.page_start();
    const std::size_t size = std::min(out.size() - done, kPageSize - offset);
    std::copy_n(page->data() + offset, size, out.data() + done);
    done += size;
  }
  return done;
}

const Bytes* PageCache::page_at(GuestAddress start) const {
  auto* const found = std::find_if(pages_.begin(), pages_.end() - 1,
                                   [&](const Page& page) { return page.address == start; });
  std::rotate(pages_.begin(), found, found + 1);
  Page& page = pages_.front();
  if (page.address != start || page.bytes.empty()) {
    page.address = start;
    page.bytes.resize(kPageSize);
    if (memory_.read_some(start, page.bytes) != kPageSize) page.bytes.clear();
  }
  return page.bytes.empty() ? nullptr : &page.bytes;
}

}  // namespace drec
