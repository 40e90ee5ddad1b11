#include "tracer/record/stream.h"

namespace drec {

Stream::Stream(LogWriter& log, StreamId id, LiveTid process, SharedState& shared, bool fast_path)
    : log_(log),
      id_(id),
      shared_(shared),
      event_limit_(fast_path ? UINT64_MAX : 0),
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
  log_.append(id_, std::move(position));
}

void Stream::append_exit(item::Exit exit) {
  const std::lock_guard lock{mutex_};
  collect_locked();
  ++collected_.events;
  shared_.progress.commit(collected_);
  log_.append(id_, exit);
}

void Stream::append_consequence(Item consequence) {
  if (holding_) {
    held_.push_back(std::move(consequence));
  } else {
    log_.append(id_, std::move(consequence));
  }
}

std::uint64_t Stream::advance(const EventHash& hash) {
  const std::lock_guard lock{mutex_};
  collect_locked();
  ++collected_.events;
  last_event_after_ = collected_at_;
  collected_.chain = hash.extend(collected_.chain);
  shared_.progress.commit(collected_);
  return collected_.chain;
}

void Stream::append_event(Item event) {
  log_.append(id_, std::move(event));
  holding_ = false;
  for (Item& consequence : std::exchange(held_, {})) append_consequence(std::move(consequence));
}

void Stream::log_cpu_time(std::chrono::nanoseconds used) {
  if (used < logged_time_ + std::chrono::nanoseconds{item::CpuTime::kStep}) return;
  logged_time_ = used;
  log_.append(id_, item::CpuTime{static_cast<std::uint64_t>(used.count())});
}

void Stream::collect_locked() {
  // Before the snapshot, so that an event which that misses comes after this time.
  const std::chrono::nanoseconds previous = std::exchange(collected_at_, cpu_clock_.elapsed());
  const Progress now = shared_.progress.snapshot();
  log_cpu_time(collected_at_);
  // Out of bounds only after a wild write by the guest. The replay will then diverge here.
  if (now.record_bytes <= collected_.record_bytes || now.record_bytes > shared_.records.size() ||
      now.events <= collected_.events) {
    return;
  }
  const std::uint8_t* records = shared_.records.data();
  log_.append(id_, item::Calls{static_cast<std::uint32_t>(now.events - collected_.events),
                               true,
                               now.chain,
                               {records + collected_.record_bytes, records + now.record_bytes}});
  collected_ = now;
  last_event_after_ = previous;
}

}  // namespace drec
