#include "tracer/record/positions/memory_sample.h"

#include <algorithm>

#include "tracer/record/positions/spread.h"

namespace drec {

using Witness = item::Position::Witness;

MemorySample::MemorySample(const MemoryReader& memory, std::span<const GuestAddress> pages) {
  pages_.reserve(pages.size());
  for (const GuestAddress address : pages) {
    Page& page = pages_.emplace_back();
    page.address = address;
    if (memory.read_some(address, mutable_bytes_of(page.words)) != kPageSize) pages_.pop_back();
  }
}

bool MemorySample::has_changed(GuestAddress address, ByteView now) const {
  const auto page = std::ranges::find(pages_, address.page_start(), &Page::address);
  if (page == pages_.end()) return false;
  const ByteView then = bytes_of(page->words).subspan(address - page->address);
  const auto [in_now, in_then] = std::ranges::mismatch(now, then);
  return in_now != now.end() && in_then != then.end();
}

std::vector<Witness> MemorySample::changed_words(const MemoryReader& memory,
                                                 std::size_t most) const {
  std::vector<std::vector<Witness>> by_page;
  decltype(Page::words) now{};
  for (const Page& page : pages_) {
    if (memory.read_some(page.address, mutable_bytes_of(now)) != kPageSize || now == page.words) {
      continue;
    }
    std::vector<Witness>& changed = by_page.emplace_back();
    for (std::size_t index = 0; index < now.size(); ++index) {
      if (now[index] == page.words[index]) continue;
      changed.push_back({page.address + index * sizeof now[index], now[index]});
    }
  }

  // A page with few changes leaves the rest of its share to the others.
  std::ranges::stable_sort(by_page, {}, &std::vector<Witness>::size);
  std::vector<Witness> chosen;
  for (std::size_t done = 0; done < by_page.size() && chosen.size() < most; ++done) {
    const std::size_t share =
        std::max<std::size_t>((most - chosen.size()) / (by_page.size() - done), 1);
    std::ranges::copy(spread(std::move(by_page[done]), share), std::back_inserter(chosen));
  }
  return chosen;
}

}  // namespace drec
