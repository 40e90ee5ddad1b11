// Keeps the writer within the limit of processes, in memory that does not grow with them.
#pragma once

#include <set>

#include "logformat/item_limits.h"

namespace drec::logformat {

class ProcessCount {
 public:
  // For each item, in the order in which they are appended.
  Flaw follow(StreamId stream, const Item& item);

 private:
  std::size_t count_ = 1;
  std::set<StreamId> forked_;  // Their process is counted, and has not shown up yet.
};

}  // namespace drec::logformat
