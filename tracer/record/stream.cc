#include "tracer/record/stream.h"

namespace drec {

Stream::Stream(LogWriter& log, StreamId id, LiveTid process, SharedState& shared, bool fast_path)
    : log_(log),
      id_(id),
      shared_(shared),
      event_limit_(fast_path ? UINT64_MAX : 0),
      process_(process),
      cpu_clock_(process) {
  shared_.event_limit = event_limit_;
}

void Stream::collect() {
  const std::lock_guard lock{mutex_};
  collect_locked();
}

void Stream::request_stop() { shared_.event_limit = 0; }

void Stream::reclaim_buffer() {
  const std::lock_guard lock{mutex_};
  collect_locked();
  collected_.record_bytes = 0;
  shared_.progress.commit(collected_);
  shared_.event_limit = event_limit_;
}

std::chrono::nanoseconds Stream::time_since_event() {
  const std::lock_guard lock{mutex_};
  collect_locked();
  return collected_at_ - last_event_after_;
}

void Stream::append_position(item::Position position) {
  const std::lock_guard lock{mutex_};
  collect_locked();
  collected_.chain = EventHash::extend_by_position(collected_.chain, position.low);
  shared_.progress.commit(collected_);
  append_locked(std::move(position));
}

item::After Stream::mark() {
  const std::lock_guard lock{mutex_};
  collect_locked();
  return {id_, items_};
}

void Stream::append_exit(item::Exit exit) {
  const std::lock_guard lock{mutex_};
  append_unhashed_locked(exit);
}

void Stream::append_switch(item::Switch next) {
  const std::lock_guard lock{mutex_};
  append_unhashed_locked(next);
  if (const LiveTid process{raw(next.pid)}; std::exchange(process_, process) != process) {
    cpu_clock_ = CpuClock{process};
    clock_started_at_ = collected_at_;
  }
}

void Stream::append_failed_allocation(item::FailedAllocation allocation) {
  const std::lock_guard lock{mutex_};
  append_unhashed_locked(std::move(allocation));
}

void Stream::append_entry(Bytes record, const EventHash& hash) {
  append_before_held(item::EnterCall{std::move(record), advance(hash, 0)});
}

void Stream::append_consequence(Item consequence) {
  if (holding_) {
    held_.push_back(std::move(consequence));
    return;
  }
  const std::lock_guard lock{mutex_};
  // It may follow a call that the runtime has committed, such as the last before a time-out.
  if (shared_.progress.snapshot().events > collected_.events) collect_locked();
  append_locked(std::move(consequence));
}

std::uint64_t Stream::advance(const EventHash& hash, std::uint64_t events) {
  const std::lock_guard lock{mutex_};
  collect_locked();
  collected_.events += events;
  last_event_after_ = collected_at_;
  collected_.chain = hash.extend(collected_.chain);
  shared_.progress.commit(collected_);
  return collected_.chain;
}

void Stream::append_unhashed_locked(Item event) {
  collect_locked();
  ++unhashed_events_;
  append_locked(std::move(event));
  last_event_after_ = collected_at_;
}

void Stream::append_before_held(Item item) {
  const std::lock_guard lock{mutex_};
  append_locked(std::move(item));
  holding_ = false;
  for (Item& consequence : std::exchange(held_, {})) append_locked(std::move(consequence));
}

void Stream::append_locked(Item item) {
  ++items_;
  log_.append(id_, std::move(item));
}

void Stream::log_cpu_time(std::chrono::nanoseconds used) {
  if (used < logged_time_ + std::chrono::nanoseconds{item::CpuTime::kStep}) return;
  logged_time_ = used;
  append_locked(item::CpuTime{static_cast<std::uint64_t>(used.count())});
}

void Stream::collect_locked() {
  // Before the snapshot, so that an event which that misses comes after this time.
  const std::chrono::nanoseconds previous = collected_at_;
  collected_at_ = std::max(previous, clock_started_at_ + cpu_clock_.elapsed());
  const Progress now = shared_.progress.snapshot();
  log_cpu_time(collected_at_);
  // Out of bounds only after a wild write by the guest. The replay will then diverge here.
  if (now.record_bytes <= collected_.record_bytes || now.record_bytes > shared_.records.size() ||
      now.events <= collected_.events) {
    return;
  }
  const std::uint8_t* records = shared_.records.data();
  append_locked(item::Calls{static_cast<std::uint32_t>(now.events - collected_.events),
                            true,
                            now.chain,
                            {records + collected_.record_bytes, records + now.record_bytes}});
  collected_ = now;
  last_event_after_ = previous;
}

}  // namespace drec
