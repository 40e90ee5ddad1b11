#include "tracer/record/core_placement.h"

#include <unistd.h>
#include <utility>

#include "tracer/control/affinity.h"

namespace drec {
namespace {

// About where the cheaper stops have paid for moving the tasks.
constexpr unsigned kStopsWorthSharing = 16;

}  // namespace

CorePlacement::CorePlacement() : supervisor_(LiveTid{gettid()}) {
  sched_getaffinity(0, sizeof allowed_, &allowed_);
}

void CorePlacement::note_stop(LiveTid task, const Domain* domain) {
  const std::lock_guard lock{mutex_};
  if (domain == favoured_ && shared_core_) {
    if (stops_in_vain_ > 0) --stops_in_vain_;
    bind(task, shared_core_);
    last_shared_ = task;
  } else if (++stops_in_vain_ >= kStopsWorthSharing) {
    share_locked(task, domain);
  }
}

void CorePlacement::share(LiveTid task, const Domain* domain) {
  const std::lock_guard lock{mutex_};
  share_locked(task, domain);
}

void CorePlacement::share_locked(LiveTid task, const Domain* domain) {
  if (std::exchange(favoured_, domain) != domain) release_shared(task);
  stops_in_vain_ = 0;
  const Bound* bound = bind(task, shared_core_);
  if (bound == nullptr) return;
  shared_core_ = bound->core;
  last_shared_ = task;
  follow(bound->core);
}

std::uint32_t CorePlacement::pin(LiveTid task, std::optional<std::uint32_t> core) {
  const std::lock_guard lock{mutex_};
  Bound* bound = bind(task, core);
  if (bound == nullptr) return core.value_or(0);
  if (core && bound->core != core && CPU_ISSET(*core, &bound->own_affinity)) {
    bound->core = *core;
    set_affinity(task, only_core(*core));
  }
  bound->is_pinned = true;
  return bound->core;
}

void CorePlacement::unpin(LiveTid task) {
  const std::lock_guard lock{mutex_};
  if (const auto found = bound_.find(task); found != bound_.end()) found->second.is_pinned = false;
}

void CorePlacement::release(LiveTid task) {
  const std::lock_guard lock{mutex_};
  if (const auto bound = bound_.extract(task)) set_affinity(task, bound.mapped().own_affinity);
}

void CorePlacement::inherit(LiveTid parent, LiveTid child) {
  const std::lock_guard lock{mutex_};
  if (const auto bound = bound_.find(parent); bound != bound_.end()) {
    bound_[child] = bound->second;
    set_affinity(child, only_core(bound->second.core));
  } else if (cpu_set_t cores{}; sched_getaffinity(raw(parent), sizeof cores, &cores) == 0) {
    set_affinity(child, cores);  // A tick may have released the parent since.
  }
}

void CorePlacement::forget(LiveTid task) {
  const std::lock_guard lock{mutex_};
  bound_.erase(task);
  // Whoever stops next, such as a parent that has waited for it, gets the core at once.
  if (task == last_shared_) stops_in_vain_ = kStopsWorthSharing;
}

void CorePlacement::tick() {
  const std::lock_guard lock{mutex_};
  stops_in_vain_ = 0;
  release_shared(std::nullopt);
  // Woken anywhere else, the supervisor would draw the guest there too, onto the workers' core.
  if (const auto core = last_shared_ ? last_core_of(*last_shared_) : std::nullopt) follow(*core);
}

CorePlacement::Bound* CorePlacement::bind(LiveTid task, std::optional<std::uint32_t> core) {
  if (const auto found = bound_.find(task); found != bound_.end()) return &found->second;
  Bound bound{};
  if (sched_getaffinity(raw(task), sizeof bound.own_affinity, &bound.own_affinity) != 0)
    return nullptr;
  bound.core = choose_core(bound.own_affinity, core ? core : last_core_of(task));
  set_affinity(task, only_core(bound.core));
  return &(bound_[task] = bound);
}

void CorePlacement::release_shared(std::optional<LiveTid> but) {
  std::erase_if(bound_, [&](const auto& entry) {
    const auto& [task, bound] = entry;
    if (bound.is_pinned || task == but) return false;
    set_affinity(task, bound.own_affinity);
    return true;
  });
  shared_core_.reset();
}

void CorePlacement::follow(std::uint32_t core) {
  if (std::exchange(own_core_, core) == core) return;
  set_affinity(supervisor_, only_core(core));
  workers_->keep_off(core);
}

}  // namespace drec
