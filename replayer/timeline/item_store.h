// The items of a log's streams, from any place that was reached before.
#pragma once

#include <list>
#include <memory>
#include <vector>

#include "logformat/log_reader.h"

namespace drec {

struct ItemPlace {
  std::size_t chunk = 0;
  std::size_t in_chunk = 0;
};

class ItemStore {
 public:
  explicit ItemStore(LogReader& log) : log_(log) {}

  // There must be one. A place at the end of its chunk moves on to the next.
  Result<std::shared_ptr<const Item>> at(StreamId stream, ItemPlace& place);

 private:
  using Items = std::shared_ptr<const std::vector<Item>>;
  struct Chunk {
    StreamId stream;
    std::size_t index;
    Items items;
  };

  Result<Items> load(StreamId stream, std::size_t index);

  LogReader& log_;
  std::list<Chunk> recent_;  // The latest first.
};

}  // namespace drec
