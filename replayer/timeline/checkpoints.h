// The frozen moments of a timeline: as many as a budget allows, and denser near the present.
#pragma once

#include <functional>
#include <map>

#include "replayer/timeline/playhead.h"

namespace drec {

class CheckpointStore {
 public:
  CheckpointStore(const RouteReplay& replay, std::uint64_t budget)
      : replay_(replay), budget_(budget) {}

  // It is the present, and stays whatever it costs. Others may have to go.
  void add(Playhead::Frozen checkpoint);

  // The last of those for which `is_early_enough` holds, which must be all before it too.
  using Test = std::function<bool(const Moment&, std::uint64_t event)>;
  const Playhead::Frozen* latest(const Test& is_early_enough);

  Timeline::CheckpointUse use() const;

 private:
  struct Entry {
    Playhead::Frozen frozen;
    std::uint64_t bytes = 0;
  };
  using Entries = std::map<Moment, Entry>;

  Entries::iterator least_useful(const Moment& present);
  void remove(Entries::iterator entry);

  const RouteReplay& replay_;
  std::uint64_t budget_;
  Entries entries_;
};

}  // namespace drec
