#include "logformat/stream_merger.h"

#include "base/error.h"
#include "logformat/item_limits.h"

namespace drec::logformat {
namespace {

// Any number of streams may wait in the middle of a chunk. Past this, they load theirs again.
constexpr std::size_t kMostDecodedWeight = 32 << 20;

}  // namespace

StreamMerger::StreamMerger(const LogCatalog& log, Integrity& integrity)
    : log_(log), integrity_(integrity), loader_(log) {
  for (const auto& [id, chunks] : log.streams) {
    streams_.emplace(id, Stream{chunks});
    ready_.insert(id);
  }
}

// Whatever ends the usable part leaves the state as it is, so every later call ends there too.
Result<std::optional<StreamItem>> StreamMerger::next() {
  while (current_ || !ready_.empty()) {
    if (!current_) current_ = ready_.extract(ready_.begin()).value();
    const StreamId id = *current_;
    Stream& stream = streams_[id];
    if (stream.chunks.empty()) {
      leave_current_stream();
      continue;
    }

    Decoded* decoded = DREC_TRY(load(id));
    if (decoded == nullptr) break;
    if (stream.next_item >= decoded->end()) {
      if (decoded->ends_chunk) stream = {stream.chunks.subspan(1), 0, stream.items};
      unload(id);
      continue;
    }

    Item& item = decoded->items[stream.next_item - decoded->first];
    if (const auto* after = std::get_if<item::After>(&item); after && !has_happened(*after)) {
      waiting_.emplace(after->stream, after->items, id);
      leave_current_stream();
      continue;
    }
    if (const auto* open = std::get_if<item::OpenFile>(&item);
        open && !is_embedded(open->content)) {
      break;
    }

    const std::uint64_t first_event = events_ + 1;
    events_ += count_events(item);
    ++stream.items;
    ++stream.next_item;
    return {StreamItem{id, first_event, std::move(item)}};
  }
  return {std::nullopt};
}

// Null if the chunk is damaged.
Result<StreamMerger::Decoded*> StreamMerger::load(StreamId id) {
  if (const auto found = decoded_.find(id); found != decoded_.end()) return &found->second;
  if (decoded_weight_ > kMostDecodedWeight) make_room();
  ++chunks_loaded_;
  const std::span<const ChunkNumber> chunks = streams_[id].chunks;
  std::optional<std::vector<Item>> items = DREC_TRY(loader_.load(chunks));
  integrity_.note(chunks.front(), items.has_value());
  if (!items) return nullptr;

  Decoded& decoded = decoded_[id] = {std::move(*items)};
  for (const Item& item : decoded.items) decoded.weight += weight_of(item);
  decoded_weight_ += decoded.weight;
  return &decoded;
}

void StreamMerger::unload(StreamId id) { decoded_weight_ -= decoded_.extract(id).mapped().weight; }

// Each stream keeps a share. If they kept nothing, streams that take turns item by item would load
// a whole chunk for each.
void StreamMerger::make_room() {
  const std::size_t share = kMostDecodedWeight / 2 / decoded_.size();
  decoded_weight_ = 0;
  for (auto& [id, decoded] : decoded_) {
    Decoded kept{{}, streams_[id].next_item};
    while (kept.end() < decoded.end()) {
      Item& item = decoded.items[kept.end() - decoded.first];
      if (kept.weight + weight_of(item) > share) break;
      kept.weight += weight_of(item);
      kept.items.push_back(std::move(item));
    }
    kept.ends_chunk = decoded.ends_chunk && kept.end() == decoded.end();
    decoded_weight_ += kept.weight;
    decoded = std::move(kept);
  }
  std::erase_if(decoded_, [](const auto& entry) { return entry.second.items.empty(); });
}

bool StreamMerger::has_happened(const item::After& after) const {
  const auto target = streams_.find(after.stream);
  return after.items <= (target == streams_.end() ? 0 : target->second.items);
}

bool StreamMerger::is_embedded(ContentId content) const {
  const auto file = log_.files.find(content);
  return file != log_.files.end() && file->second.content.has_value();
}

void StreamMerger::leave_current_stream() {
  const StreamId id = *std::exchange(current_, std::nullopt);
  const auto first = waiting_.lower_bound({id, 0, StreamId{0}});
  const auto last = waiting_.upper_bound({id, streams_[id].items, StreamId{UINT32_MAX}});
  for (auto waiter = first; waiter != last; ++waiter) ready_.insert(std::get<2>(*waiter));
  waiting_.erase(first, last);
}

}  // namespace drec::logformat
