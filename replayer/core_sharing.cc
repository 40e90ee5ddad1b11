#include "replayer/core_sharing.h"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "tracer/control/affinity.h"

namespace drec {
namespace {

// About where the cheaper stops have paid for moving the tasks.
constexpr unsigned kStopsWorthSharing = 16;

std::uint32_t current_core() { return std::clamp(sched_getcpu(), 0, CPU_SETSIZE - 1); }

}  // namespace

CoreTable::CoreTable() {
  sched_getaffinity(0, sizeof allowed_, &allowed_);
  for (std::uint32_t core = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &allowed_)) cores_.push_back(core);
  }
}

void CoreTable::tick() {
  const std::lock_guard lock{mutex_};
  for (CoreSeat* seat : taken_) {
    if (seat->is_pinned_ || !seat->host_) continue;
    seat->stops_until_binding_ = kStopsWorthSharing;
    if (std::exchange(seat->host_bound_to_, std::nullopt)) {
      set_affinity(*seat->host_, allowed_);
    } else if (const auto core = last_core_of(*seat->host_); core && *core < CPU_SETSIZE) {
      // Woken anywhere else, the supervisor would draw the host there too.
      move(*seat, *core);
    }
  }
}

// Other cores count from `preferred` on, lest all replays on a large machine choose the same.
std::uint32_t CoreTable::least_loaded(std::uint32_t preferred, std::uint32_t second_best) const {
  std::uint32_t best = preferred;
  const auto consider = [&](std::uint32_t core) {
    if (load_[core] < load_[best]) best = core;
  };
  consider(second_best);
  const auto first = std::ranges::upper_bound(cores_, preferred);
  std::for_each(first, cores_.end(), consider);
  std::for_each(cores_.begin(), first, consider);
  return best;
}

void CoreTable::move(CoreSeat& seat, std::uint32_t core) {
  --load_[std::exchange(seat.core_, core)];
  ++load_[core];
  seat.bind_supervisor();
}

void CoreTable::fill(std::uint32_t core) {
  const auto crowded = std::find_if(taken_.rbegin(), taken_.rend(), [&](const CoreSeat* seat) {
    return !seat->is_pinned_ && load_[seat->core_] >= load_[core] + 2;
  });
  if (crowded == taken_.rend()) return;
  move(**crowded, core);
  (*crowded)->bind_host();
}

CoreSeat::CoreSeat(CoreTable& table)
    : table_(table), supervisor_(LiveTid{gettid()}), core_(current_core()) {
  // The thread has its starter's affinity, which its own workers are not to inherit.
  set_affinity(supervisor_, table.allowed_);
  workers_ = Workers::of_this_thread();
}

// Among equals the waker's core is best, since a stream that wakes another is often about to wait.
void CoreSeat::take() {
  const std::lock_guard lock{table_.mutex_};
  if (!is_pinned_) core_ = table_.least_loaded(choose_core(table_.allowed_, current_core()), core_);
  ++table_.load_[core_];
  table_.taken_.push_back(this);
  bind_supervisor();
  bind_host();
}

void CoreSeat::leave() {
  const std::lock_guard lock{table_.mutex_};
  if (std::erase(table_.taken_, this) == 0) return;
  --table_.load_[core_];
  table_.fill(core_);
}

void CoreSeat::set_host(std::optional<LiveTid> host, std::optional<std::uint32_t> pinned_core) {
  const std::lock_guard lock{table_.mutex_};
  host_ = host;
  host_bound_to_.reset();
  is_pinned_ = pinned_core.has_value();
  if (pinned_core && *pinned_core < CPU_SETSIZE) table_.move(*this, *pinned_core);
  bind_host();
}

void CoreSeat::note_stop() {
  if (stops_until_binding_ == 0 || --stops_until_binding_ != 0) return;
  const std::lock_guard lock{table_.mutex_};
  if (host_bound_to_ || !host_) return;
  const std::uint32_t last = choose_core(table_.allowed_, last_core_of(*host_).value_or(core_));
  --table_.load_[core_];
  const std::uint32_t best = table_.least_loaded(last, core_);
  ++table_.load_[core_];
  table_.move(*this, best);
  bind_host();
}

void CoreSeat::bind_supervisor() {
  if (std::exchange(supervisor_bound_to_, core_) == core_) return;
  set_affinity(supervisor_, only_core(core_));
  workers_->keep_off(core_);
  table_.workers_->keep_off(core_);
}

void CoreSeat::bind_host() {
  if (!host_ || std::exchange(host_bound_to_, core_) == core_) return;
  set_affinity(*host_, only_core(core_));
}

}  // namespace drec
