// Which memory belongs to the result of a function that gdb has called. The protocol does not say
// when gdb is done with one, so that alone is read from the excursion, and all else from the
// replay.
#pragma once

#include <set>

#include "replayer/timeline/timeline.h"

namespace drec::gdb {

class CallResults {
 public:
  explicit CallResults(Timeline& timeline) : timeline_(timeline) {}

  void add(GuestAddress pointer) { pointers_.insert(pointer); }
  void clear() { pointers_.clear(); }

  // What a result holds may point further, and a string goes on where the last read ended.
  Result<Bytes> read(Range range);

 private:
  Result<bool> holds(GuestAddress address) const;

  Timeline& timeline_;
  std::set<GuestAddress> pointers_;
};

}  // namespace drec::gdb
