// The present of a timeline. It moves forwards from one moment to another, and jumps back to those
// that were frozen. What the process itself runs goes through the code cache; all else on the route
// is replayed as ever, and has no moments.
#pragma once

#include <deque>
#include <map>
#include <unordered_map>

#include "replayer/replay_calls.h"
#include "replayer/timeline/moment.h"
#include "replayer/timeline/position_watch.h"
#include "replayer/timeline/route_replay.h"
#include "replayer/timeline/x86_64/footprint.h"

namespace drec {

// How far one move may go. It may also end sooner.
struct Leash {
  bool is_single = false;  // To the very next moment.
  std::uint64_t tick_limit = UINT64_MAX;
  std::uint64_t event_limit = UINT64_MAX;  // It stops short of this one.
  std::optional<GuestAddress> ip_limit{};
  std::vector<GuestAddress> breakpoints{};  // In order.
  Filters filters{};  // Of some breakpoints, which it passes where their filter lets it by.
  Watchpoints watchpoints{};
  bool shows_output = false;
};

struct WatchHit {
  Watchpoint watchpoint;
  RecordedTid thread{};
};

struct Move {
  bool is_at_limit = false;  // Of ticks or events.
  bool is_at_event = false;  // The limit is that of events.
  bool had_output = false;
  std::optional<WatchHit> hit{};
};

class Playhead {
  struct Place {
    Moment moment;
    std::uint64_t event = 0;
    std::size_t program = 0;
    bool has_cache_mapped = false;
    std::uint64_t code_version = 0;  // Equal ones mean equal code.
    std::uint64_t ticks_at_item = 0;
    std::optional<Progress> calls{};
    std::map<RecordedTid, std::uint64_t> last_active{};  // The ticks when each last did anything.
    std::optional<Divergence> divergence{};
  };

 public:
  // By default, before the first moment.
  class Frozen {
   public:
    const Moment& moment() const { return place_.moment; }
    std::uint64_t event() const { return place_.event; }
    const RouteReplay::Frozen& route() const { return route_; }

   private:
    friend class Playhead;
    Place place_;
    RouteReplay::Frozen route_;
  };

  Playhead(const Route& route, RouteReplay& replay,
           std::function<void(Channel, ByteView)> on_output);

  // From the start of the route to the first moment.
  Result<> rewind();
  Result<Frozen> freeze();
  Result<> thaw(const Frozen& frozen);

  // It passes a breakpoint that it stands at.
  Result<Move> move(const Leash& leash);

  // Single moves leave a trail, as long as they come to no event.
  bool can_undo() const { return !trail_.empty(); }
  // Gives what the instruction had hit.
  Result<std::optional<Watchpoint>> undo(Watchpoints watchpoints);

  const Moment& now() const { return place_.moment; }
  std::uint64_t event() const { return place_.event; }
  const RouteProgram& program() const { return route_.programs[place_.program]; }
  Moment start_of_process() const { return starts_.begin()->second; }
  Moment start_of_program() const { return starts_.at(place_.program); }
  // Of any thread, if none is given. Nothing if it has not run in this program.
  std::optional<std::uint64_t> last_active(std::optional<RecordedTid> thread) const;

  // The one that has the turn, or at the end had it last.
  RecordedTid thread() const;
  // The one that is about to be delivered, or that ends the process.
  const item::Signal* signal() const;
  const std::optional<Divergence>& divergence() const { return place_.divergence; }

  ReplayedSpace& space() const { return runner_->space(); }
  const Patches& patches() const { return replay_.patches_of(program().stream); }
  const CacheMemory& cache_memory() const { return runner_->cache().memory(); }
  // Code that was translated for watchpoints is slower, even with none set.
  void stop_checking_accesses() { runner_->stop_checking_accesses(); }
  // For a caller that will thaw() afterwards, and may change anything.
  Runner& lend_runner();

 private:
  struct Cache {
    CodeCache code;
    std::uint64_t code_version = 0;
  };
  struct TrailEntry {
    Footprint footprint;
    Moment moment;
    std::optional<std::uint64_t> last_active;
  };
  // The next call that touches a watchpoint, or one before it.
  struct WatchedCall {
    std::vector<Watchpoint> watchpoints;
    std::uint64_t index = 0;
  };

  Result<> attach();
  void detach();
  void open_item();
  void close_item();

  Result<> settle();
  Result<bool> is_own_turn(const Item& item);
  // False if the item has no moment, and has been replayed.
  Result<bool> enter_own_item();
  Result<> replay_other_item(std::optional<WatchedValues>& values);
  void follow_code_change(const Item& item);
  Result<> note_moment(Moment::Phase phase);

  Result<> run_guest();
  Result<RunEnd> run_or_step(const PositionWatch::Plan& plan);
  std::uint64_t calls_to_lend();
  Result<> follow_run(const RunEnd& end, bool has_moved);
  Result<> take_event(const RunEnd& end);
  Result<> finish_call(const Comparison& mismatch);
  // False if the task is not there.
  Result<bool> judge_position();
  Result<> replay_own_item();
  Result<> finish_item();
  bool is_fatal_signal() const;
  std::uint64_t last_tick_of_item() const;
  Result<> diverge(Mismatch mismatch, ReplayedSpace& where);
  void note_hit(const std::optional<Watchpoint>& watchpoint);

  const Route& route_;
  RouteReplay& replay_;
  CallsSetting calls_setting_;
  std::map<std::size_t, Cache> caches_;  // By program.
  std::map<std::size_t, Moment> starts_;
  std::unordered_map<std::uint64_t, std::uint64_t> ticks_of_positions_;  // Both by step.
  std::unordered_map<std::uint64_t, std::uint64_t> ticks_of_endless_loops_;

  Place place_;
  std::optional<Runner> runner_;
  std::deque<TrailEntry> trail_;

  std::shared_ptr<const Item> item_;  // At the present step.
  std::optional<CallsReplay> calls_;
  std::optional<WatchedCall> watched_call_;
  std::optional<PositionWatch> position_;

  Leash leash_;  // These two are of the move that is under way.
  Move move_;
};

}  // namespace drec
