// The events of one address space, from both paths, on their way to the log.
#pragma once

#include <cstdint>
#include <mutex>
#include <vector>

#include "base/cpu_clock.h"
#include "logformat/log_writer.h"
#include "preload/shared_state.h"

namespace drec {

class Stream {
 public:
  Stream(LogWriter& log, StreamId id, LiveTid process, SharedState& shared, bool fast_path);

  StreamId id() const { return id_; }
  std::uint64_t events() const { return collected_.events + unhashed_events_; }

  // These may be called from any thread while the guest runs.
  // Logs what the runtime has committed so far.
  void collect();
  // Makes the guest's next call stop, even one that the runtime could handle.
  void request_stop();
  // Collects. With this, another stream can wait for all that has been logged.
  item::After mark();
  void append_exit(item::Exit exit);

  // The rest needs the guest stopped, with no call in the runtime that is to go on.
  // Collects, and gives the runtime an empty buffer.
  void reclaim_buffer();

  // At least the processor time that the guest has used since its last event. Collects.
  std::chrono::nanoseconds time_since_event();

  // Appends an event of the supervisor's, with its `chain` filled in.
  template <typename Event>
  void append_event(Event event, const EventHash& hash) {
    event.chain = advance(hash, 1);
    append_before_held(std::move(event));
  }
  void append_entry(Bytes record, const EventHash& hash);
  void append_position(item::Position position);
  void append_switch(item::Switch next);
  void append_failed_allocation(item::FailedAllocation allocation);

  void append_consequence(Item consequence);
  // What drec does to prepare a call belongs behind that call's record: a replay must first run up
  // to it. So consequences wait from here until the next event or entry.
  void hold_consequences() { holding_ = true; }
  // For a call that was given up before it had any.
  void stop_holding() { holding_ = false; }

 private:
  std::uint64_t advance(const EventHash& hash, std::uint64_t events);
  void append_unhashed_locked(Item event);
  void append_before_held(Item item);
  void append_locked(Item item);
  void collect_locked();
  void log_cpu_time(std::chrono::nanoseconds used);

  LogWriter& log_;
  StreamId id_;
  SharedState& shared_;
  std::uint64_t event_limit_;
  std::mutex mutex_;
  Progress collected_;
  std::uint64_t unhashed_events_ = 0;
  std::uint64_t items_ = 0;
  LiveTid process_;  // That has the turn. A vfork child has a clock of its own.
  CpuClock cpu_clock_;
  // In processor time.
  std::chrono::nanoseconds clock_started_at_{};
  std::chrono::nanoseconds logged_time_{};
  std::chrono::nanoseconds collected_at_{};
  std::chrono::nanoseconds last_event_after_{};
  bool holding_ = false;
  std::vector<Item> held_;
};

}  // namespace drec
