// Takes the items of one stream in order: runs the guest up to each event, and applies what
// follows.
#pragma once

#include <memory>
#include <optional>

#include "replayer/replay_items.h"
#include "replayer/replayer.h"

namespace drec {

class StreamReplay {
 public:
  StreamReplay(Replayer& replayer, PooledSupervisor& supervisor, StreamId stream)
      : replayer_(replayer), supervisor_(supervisor), stream_(stream) {}
  StreamReplay(const StreamReplay&) = delete;
  StreamReplay& operator=(const StreamReplay&) = delete;
  ~StreamReplay();

  // Until the stream ends or diverges, or the replay is called off. It empties `origin`.
  Result<> run(ForkedSpace* origin);

 private:
  Result<> show_observer(const Item* next);
  // False if the stream cannot go on.
  Result<bool> take(const Item& item);
  Result<Comparison> replay_watched(ReplayedSpace& space, const Item& item);
  Result<Comparison> replay(ReplayedSpace& space, const Item& item);

  void open_space(HostProcess host, SpaceState state);
  Result<> start(const item::StartProgram& program);
  Result<> fork(ReplayedSpace& space, StreamId copy);
  void keep_host_as_spare();

  Result<Comparison> reach(ReplayedSpace& space, const item::Position& position,
                           std::uint64_t event);

  struct BegunStream {
    StreamId id;
    std::shared_ptr<ForkedSpace> origin{};
  };

  Replayer& replayer_;
  PooledSupervisor& supervisor_;
  StreamId stream_;
  std::uint64_t items_ = 0;
  std::unique_ptr<ReplayedSpace> space_;
  MapChanges map_changes_;
  std::optional<BegunStream> begun_;  // By the item being replayed.
};

}  // namespace drec
