// The one fixed order of a log's items: take the lowest-numbered stream that does not wait on an
// After, and read it until it waits or ends.
#pragma once

#include <map>
#include <set>
#include <span>
#include <tuple>

#include "logformat/integrity.h"
#include "logformat/item_loader.h"
#include "logformat/log_reader.h"

namespace drec::logformat {

class StreamMerger {
 public:
  StreamMerger(const LogCatalog& log, Integrity& integrity);

  Result<std::optional<StreamItem>> next();
  bool delivered_everything() const { return !current_ && ready_.empty() && waiting_.empty(); }
  // A chunk counts each time.
  std::uint64_t chunks_loaded() const { return chunks_loaded_; }

 private:
  struct Stream {
    std::span<const ChunkNumber> chunks;  // From the one being read.
    std::size_t next_item = 0;
    std::uint64_t items = 0;  // How many it has given.
  };

  // A stream's next items, as far as its chunk goes and memory allows.
  struct Decoded {
    std::vector<Item> items;
    std::size_t first = 0;  // The index of items[0] in the chunk.
    bool ends_chunk = true;
    std::size_t weight = 0;

    std::size_t end() const { return first + items.size(); }
  };

  Result<Decoded*> load(StreamId id);
  void unload(StreamId id);
  void make_room();
  bool has_happened(const item::After& after) const;
  bool is_embedded(ContentId content) const;
  void leave_current_stream();

  const LogCatalog& log_;
  Integrity& integrity_;
  ItemLoader loader_;

  std::map<StreamId, Stream> streams_;
  std::optional<StreamId> current_;
  std::set<StreamId> ready_;
  std::set<std::tuple<StreamId, std::uint64_t, StreamId>> waiting_;  // For whom, for what, who.
  std::uint64_t events_ = 0;

  std::map<StreamId, Decoded> decoded_;
  std::size_t decoded_weight_ = 0;
  std::uint64_t chunks_loaded_ = 0;
};

}  // namespace drec::logformat
