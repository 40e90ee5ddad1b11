// Keeping the supervisor on the core of the domain that stops most often, which makes those stops
// several times cheaper, and its workers off that core.
#pragma once

#include <sched.h>

#include <chrono>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "base/ids.h"
#include "base/workers.h"

namespace drec {

struct Domain;

// Tasks are set free at every tick, so the kernel can still move them, and the supervisor follows.
// Nothing here can fail: where the system refuses, stops are merely slower.
class CorePlacement {
 public:
  static constexpr std::chrono::milliseconds kTick{100};

  CorePlacement();  // On the supervisor's thread.

  const cpu_set_t& allowed() const { return allowed_; }  // To drec as a whole.

  void note_stop(LiveTid task, const Domain* domain);
  // Afterwards the supervisor runs on a core that the task may use.
  void share(LiveTid task, const Domain* domain);

  // From now on ticks leave the task on one core: `core` if possible. Returns the core chosen.
  std::uint32_t pin(LiveTid task, std::optional<std::uint32_t> core);
  void unpin(LiveTid task);
  // Gives it its own affinity back, as a guest must find it when it asks.
  void release(LiveTid task);

  // The kernel has copied the parent's affinity, whatever drec had made of it.
  void inherit(LiveTid parent, LiveTid child);
  void forget(LiveTid task);

  void tick();  // From any thread.

 private:
  struct Bound {
    cpu_set_t own_affinity;
    std::uint32_t core;
    bool is_pinned = false;
  };

  void share_locked(LiveTid task, const Domain* domain);
  Bound* bind(LiveTid task, std::optional<std::uint32_t> core);
  void release_shared(std::optional<LiveTid> but);
  void follow(std::uint32_t core);

  std::mutex mutex_;
  LiveTid supervisor_;
  cpu_set_t allowed_{};
  std::shared_ptr<Workers> workers_ = Workers::of_this_thread();
  std::map<LiveTid, Bound> bound_;
  const Domain* favoured_ = nullptr;  // Only ever compared.
  std::optional<LiveTid> last_shared_;
  std::optional<std::uint32_t> shared_core_;
  std::optional<std::uint32_t> own_core_;
  unsigned stops_in_vain_ = 0;  // Of others than the favoured, beyond those of that.
};

}  // namespace drec
