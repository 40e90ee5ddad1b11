#include "replayer/timeline/item_store.h"

#include <algorithm>

#include "base/error.h"

namespace drec {
namespace {

constexpr std::size_t kMostChunksKept = 32;

}  // namespace

Result<std::shared_ptr<const Item>> ItemStore::at(StreamId stream, ItemPlace& place) {
  for (;; ++place.chunk, place.in_chunk = 0) {
    const Items items = DREC_TRY(load(stream, place.chunk));
    if (place.in_chunk < items->size()) {
      return std::shared_ptr<const Item>{items, &(*items)[place.in_chunk]};
    }
  }
}

Result<ItemStore::Items> ItemStore::load(StreamId stream, std::size_t index) {
  const auto kept = std::ranges::find_if(
      recent_, [&](const Chunk& chunk) { return chunk.stream == stream && chunk.index == index; });
  if (kept != recent_.end()) {
    recent_.splice(recent_.begin(), recent_, kept);
    return kept->items;
  }
  std::optional<std::vector<Item>> items = DREC_TRY(log_.read_stream(stream)->read_chunk(index));
  if (!items) return make_error(ErrorKind::kBadLog, "the log has changed since it was opened");
  if (recent_.size() == kMostChunksKept) recent_.pop_back();
  recent_.push_front({stream, index, std::make_shared<const std::vector<Item>>(*std::move(items))});
  return recent_.front().items;
}

}  // namespace drec
