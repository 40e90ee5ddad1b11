// Turns chunks into items. For a large log, a thread does so ahead of need.
#pragma once

#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <span>
#include <thread>

#include "logformat/chunk_loader.h"
#include "logformat/items.h"

namespace drec::logformat {

class ItemLoader {
 public:
  // Nullopt for a damaged chunk.
  using Loaded = Result<std::optional<std::vector<Item>>>;

  explicit ItemLoader(const LogCatalog& log) : log_(log), loader_(log) {}
  ItemLoader(const ItemLoader&) = delete;
  ItemLoader& operator=(const ItemLoader&) = delete;
  ~ItemLoader();

  // Loads the first of `chunks`. The others are likely to be asked for next.
  Loaded load(std::span<const ChunkNumber> chunks);

 private:
  std::span<const ChunkNumber> worth_loading_ahead(std::span<const ChunkNumber> chunks) const;
  void expect(std::span<const ChunkNumber> chunks);
  void load_ahead();
  Loaded decode(ChunkLoader& loader, ChunkNumber number) const;

  const LogCatalog& log_;
  ChunkLoader loader_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<ChunkNumber> expected_;
  std::optional<ChunkNumber> in_progress_;
  std::map<ChunkNumber, Loaded> ready_;
  bool stopping_ = false;
  std::optional<Result<std::jthread>> thread_;  // If it failed to start, load() does all the work.
};

}  // namespace drec::logformat
