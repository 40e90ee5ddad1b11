#include "logformat/item_loader.h"

#include <algorithm>

#include "base/error.h"
#include "base/thread.h"
#include "logformat/catch_exceptions.h"
#include "logformat/message_decoder.h"

namespace drec::logformat {
namespace {

constexpr std::size_t kMostChunksAhead = 8;
constexpr std::size_t kMostBytesAhead = 6 << 20;
// Less than this takes about as long to decode as to hand over.
constexpr std::size_t kLeastBytesAhead = 256 << 10;

}  // namespace

ItemLoader::~ItemLoader() {
  const std::lock_guard lock{mutex_};
  stopping_ = true;
  changed_.notify_all();
}

ItemLoader::Loaded ItemLoader::load(std::span<const ChunkNumber> chunks) {
  const ChunkNumber number = chunks.front();
  std::unique_lock lock{mutex_};
  changed_.wait(lock, [&] { return in_progress_ != number; });
  auto ready = ready_.extract(number);
  expect(worth_loading_ahead(chunks.subspan(1)));
  lock.unlock();
  changed_.notify_all();
  return ready ? std::move(ready.mapped()) : decode(loader_, number);
}

std::span<const ChunkNumber> ItemLoader::worth_loading_ahead(
    std::span<const ChunkNumber> chunks) const {
  std::size_t count = 0;
  std::size_t bytes = 0;
  while (count < std::min(chunks.size(), kMostChunksAhead) && bytes < kMostBytesAhead) {
    bytes += log_.table.chunks[chunks[count++]].head.plain_size;
  }
  return chunks.first(bytes < kLeastBytesAhead && !thread_ ? 0 : count);
}

void ItemLoader::expect(std::span<const ChunkNumber> chunks) {
  std::erase_if(ready_, [&](const auto& entry) {
    return std::ranges::find(chunks, entry.first) == chunks.end();
  });
  expected_.clear();
  for (const ChunkNumber number : chunks) {
    if (!ready_.contains(number) && in_progress_ != number) expected_.push_back(number);
  }
  if (!expected_.empty() && !thread_) thread_ = start_thread("drec-read", [this] { load_ahead(); });
}

void ItemLoader::load_ahead() {
  ChunkLoader loader{log_};
  std::unique_lock lock{mutex_};
  for (;;) {
    changed_.wait(lock, [&] { return stopping_ || !expected_.empty(); });
    if (stopping_) return;
    const ChunkNumber number = expected_.front();
    expected_.pop_front();
    in_progress_ = number;
    lock.unlock();
    Loaded loaded = catch_exceptions("read the log", [&] { return decode(loader, number); });
    lock.lock();
    in_progress_.reset();
    ready_.emplace(number, std::move(loaded));
    changed_.notify_all();
  }
}

ItemLoader::Loaded ItemLoader::decode(ChunkLoader& loader, ChunkNumber number) const {
  const std::optional<ByteView> message = DREC_TRY(loader.load_plain(number));
  if (!message) return {std::nullopt};
  std::vector<Item> items = DREC_TRY(decode_items(*message));
  std::uint64_t events = 0;
  for (const Item& item : items) events += count_events(item);
  if (events != log_.table.chunks[number].head.number) {
    return invalid_log("a chunk miscounts its events");
  }
  return {std::move(items)};
}

}  // namespace drec::logformat
