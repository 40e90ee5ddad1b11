// Keeping the supervisor on its guest's core while stops are frequent, which halves their cost,
// and its workers off that core.
#pragma once

#include <sched.h>

#include <chrono>
#include <cstdint>
#include <mutex>
#include <optional>

#include "base/ids.h"
#include "base/workers.h"

namespace drec {

// The guest is set free at every tick, so the kernel can still move it, and the supervisor follows.
// Nothing here can fail: where the system refuses, stops are merely slower.
class CoreSharing {
 public:
  static constexpr std::chrono::milliseconds kTick{100};

  // On the supervisor's thread.
  explicit CoreSharing(LiveTid guest);

  void note_stop();
  // Afterwards the supervisor runs on a core that the guest may use.
  void share();
  // Gives both their own affinity back, as the guest must find it when it asks.
  void release();

  // From now on ticks leave the guest on one core: `core` if possible. Returns the core chosen.
  std::uint32_t pin(std::optional<std::uint32_t> core = std::nullopt);
  std::optional<std::uint32_t> pinned_core() const { return pinned_core_; }

  // A fork of the guest takes its place.
  void replace_guest(LiveTid fork);

  // From any thread.
  void tick();

 private:
  void share_locked(std::optional<std::uint32_t> wanted);
  void release_locked();
  void follow(std::uint32_t core);

  std::mutex mutex_;
  LiveTid guest_;
  LiveTid supervisor_;
  std::shared_ptr<Workers> workers_ = Workers::of_this_thread();
  cpu_set_t guest_affinity_{};
  cpu_set_t supervisor_affinity_{};
  std::optional<std::uint32_t> shared_core_;
  std::optional<std::uint32_t> pinned_core_;
  unsigned stops_since_tick_ = 0;
};

}  // namespace drec
