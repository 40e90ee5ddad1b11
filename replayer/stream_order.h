// Lets streams that are replayed in parallel wait for each other, and tells when none can go on.
#pragma once

#include <chrono>
#include <condition_variable>
#include <map>
#include <mutex>

#include "logformat/items.h"
#include "replayer/core_sharing.h"

namespace drec {

// How many items of each stream have been replayed.
using ItemCounts = std::map<StreamId, std::uint64_t>;

class StreamOrder {
 public:
  // From here to end() the stream counts as running, unless it waits. False if it has begun before.
  bool begin(StreamId stream);
  void end();

  // These two give false once the replay is called off.
  bool count_item(StreamId stream);
  // The seat is left meanwhile.
  bool wait(const item::After& after, CoreSeat& seat);

  // False if a stream still runs by then. Once none does, none ever will.
  bool wait_for_standstill(std::chrono::steady_clock::time_point deadline);
  void call_off();

  ItemCounts counts() const;

 private:
  struct Sleeper {
    CoreSeat& seat;
    std::condition_variable woken{};
    bool is_woken = false;
  };
  using Sleepers = std::multimap<std::pair<StreamId, std::uint64_t>, Sleeper*>;

  void wake(Sleepers::iterator first, Sleepers::iterator last);
  void stop_running();

  mutable std::mutex mutex_;
  ItemCounts counts_;
  Sleepers sleepers_;  // By what they wait for.
  std::size_t running_ = 0;
  std::condition_variable standstill_;
  bool is_called_off_ = false;
};

}  // namespace drec
