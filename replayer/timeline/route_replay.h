// Replays a route one item at a time, all of its streams on one thread, and can return to any place
// at which it was frozen.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "base/ticker.h"
#include "replayer/replay_items.h"
#include "replayer/timeline/file_snapshot.h"
#include "replayer/timeline/item_store.h"
#include "replayer/timeline/route.h"
#include "replayer/timeline/x86_64/patches.h"

namespace drec {

class RouteReplay {
  struct FrozenSpace {
    HostProcess host;
    SpaceState state;
  };
  struct Strand {
    ItemPlace place;
    Patches patches;
    std::shared_ptr<FrozenSpace> frozen;  // Unless the space has been used since.
  };
  struct Place {
    std::uint64_t step = 0;  // How many items have been replayed.
    std::size_t stretch = 0;
    std::uint64_t in_stretch = 0;
    std::map<StreamId, Strand> strands;
  };
  using Files = std::map<FileId, std::shared_ptr<const FileSnapshot>>;

 public:
  // By default, the start of the route.
  class Frozen {
   public:
    // What it holds beyond the one before it, and in all.
    std::uint64_t own_bytes = 0;
    std::uint64_t all_bytes = 0;

    // Of a stream that was live.
    const RemoteMemory& memory_of(StreamId stream) const {
      return place_.strands.at(stream).frozen->host.memory();
    }

   private:
    friend class RouteReplay;
    Place place_;
    Files files_;
    std::map<FileId, std::uint64_t> privately_mapped_;  // Written files, and up to which offset.
    std::size_t cuts_before_ = 0;
  };

  static Result<std::unique_ptr<RouteReplay>> start(LogReader& log, const Route& route);
  ~RouteReplay();

  std::uint64_t step() const { return place_.step; }
  // The item to be replayed next, and where it is. Null at the end.
  Result<std::shared_ptr<const Item>> peek();
  StreamId stream() const { return route_.stretches[place_.stretch].stream; }
  // Whether the route has ended early, at a file that the log has lost.
  bool has_lost_file() const { return lost_file_at_.has_value(); }

  // With all changes to its map made. Null if the stream has not started. It lasts until the next
  // thaw(), or the stream's end.
  Result<ReplayedSpace*> space_of(StreamId stream);
  const Patches& patches_of(StreamId stream) { return place_.strands[stream].patches; }
  ReplayedFiles& files() { return files_; }
  // False if the log has lost it.
  Result<bool> open(const item::OpenFile& file);

  // At full speed. It moves on, unless the item differs.
  Result<Comparison> replay(const Item& item,
                            const std::function<void(Channel, ByteView)>& on_output);
  // For an item that the caller has replayed.
  Result<> pass(const Item& item);

  Result<Frozen> freeze();
  Result<> thaw(const Frozen& frozen);
  // To cut a file short takes pages even from private mappings of it, in forks too.
  bool is_intact(const Frozen& frozen) const;

  // Another process may run for long with no moment to stop at. So between these two calls, once
  // `flag` is set, an item may be cut off by killing its host. If so, only thaw() may follow.
  void abandon_once(const std::atomic<bool>& flag);
  bool was_abandoned();

  // Between these two it shares a core with its host.
  void begin_work() { seat_.take(); }
  void end_work() { seat_.leave(); }

 private:
  RouteReplay(LogReader& log, const Route& route) : route_(route), items_(log), files_(log) {}

  Result<ReplayedSpace*> use(StreamId stream);
  ReplayedSpace& add_space(StreamId stream, HostProcess host, SpaceState state);
  Result<> issue_map_changes();
  Result<Comparison> replay_in_space(ReplayedSpace& space, const Item& item,
                                     const std::function<void(Channel, ByteView)>& on_output);
  Result<> note_size(FileId file, std::uint64_t size);
  void set_running(ReplayedSpace* space);
  void tick();

  const Route& route_;
  ItemStore items_;
  ReplayedFiles files_;
  Files as_opened_, as_last_frozen_;                    // Of the files that are written.
  std::vector<std::pair<FileId, std::uint64_t>> cuts_;  // To which size.
  std::optional<std::uint64_t> lost_file_at_;

  CoreTable cores_;
  CoreSeat seat_{cores_};
  const ReplayedSpace* seated_ = nullptr;
  Place place_;
  std::map<StreamId, std::unique_ptr<ReplayedSpace>> spaces_;
  MapChanges map_changes_;
  ReplayedSpace* with_map_changes_ = nullptr;

  std::mutex mutex_;
  ReplayedSpace* running_ = nullptr;  // It gets the ticks that bound a search.
  const std::atomic<bool>* abandon_flag_ = nullptr;
  bool is_abandoned_ = false;
  std::unique_ptr<Ticker> ticker_;
};

}  // namespace drec
