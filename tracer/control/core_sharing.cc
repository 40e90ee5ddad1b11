#include "tracer/control/core_sharing.h"

#include <unistd.h>

#include "tracer/control/affinity.h"

namespace drec {
namespace {

// About where the cheaper stops have paid for moving the tasks.
constexpr unsigned kStopsWorthSharing = 16;

}  // namespace

CoreSharing::CoreSharing(LiveTid guest) : guest_(guest), supervisor_(LiveTid{gettid()}) {
  sched_getaffinity(0, sizeof supervisor_affinity_, &supervisor_affinity_);
}

void CoreSharing::note_stop() {
  const std::lock_guard lock{mutex_};
  if (++stops_since_tick_ >= kStopsWorthSharing) share_locked(pinned_core_);
}

void CoreSharing::share() {
  const std::lock_guard lock{mutex_};
  share_locked(pinned_core_);
}

void CoreSharing::release() {
  const std::lock_guard lock{mutex_};
  release_locked();
  set_affinity(supervisor_, supervisor_affinity_);
}

std::uint32_t CoreSharing::pin(std::optional<std::uint32_t> core) {
  const std::lock_guard lock{mutex_};
  if (core && core != shared_core_) release_locked();
  share_locked(core);
  pinned_core_ = shared_core_.value_or(0);
  return *pinned_core_;
}

void CoreSharing::replace_guest(LiveTid fork) {
  const std::lock_guard lock{mutex_};
  guest_ = fork;
  set_affinity(guest_, shared_core_ ? only_core(*shared_core_) : guest_affinity_);
}

void CoreSharing::tick() {
  const std::lock_guard lock{mutex_};
  stops_since_tick_ = 0;
  if (pinned_core_) return;
  release_locked();
  // Woken anywhere else, the supervisor would draw the guest there too, onto the workers' core.
  if (const std::optional<std::uint32_t> core = last_core_of(guest_)) follow(*core);
}

void CoreSharing::share_locked(std::optional<std::uint32_t> wanted) {
  if (shared_core_) return;
  if (sched_getaffinity(raw(guest_), sizeof guest_affinity_, &guest_affinity_) != 0) return;
  shared_core_ = choose_core(guest_affinity_, wanted ? wanted : last_core_of(guest_));
  set_affinity(guest_, only_core(*shared_core_));
  follow(*shared_core_);
}

void CoreSharing::follow(std::uint32_t core) {
  set_affinity(supervisor_, only_core(core));
  workers_->keep_off(core);
}

void CoreSharing::release_locked() {
  if (!shared_core_) return;
  set_affinity(guest_, guest_affinity_);
  shared_core_.reset();
}

}  // namespace drec
