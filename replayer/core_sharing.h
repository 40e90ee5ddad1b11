// Which core each stream is replayed on. A stop costs several times less if supervisor and host
// share a core, so the pair is placed as one, and pairs that run at the same time are kept apart.
// Nothing here can fail: where the system refuses, the replay is merely slower.
#pragma once

#include <sched.h>

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "base/ids.h"
#include "base/workers.h"

namespace drec {

class CoreSeat;

// The cores of one replay: those that the constructing thread may use.
class CoreTable {
 public:
  CoreTable();

  // Sets the running hosts free until their stops are frequent again, so that the kernel can move
  // them away from other programs.
  void tick();

 private:
  friend class CoreSeat;

  std::uint32_t least_loaded(std::uint32_t preferred, std::uint32_t second_best) const;
  void move(CoreSeat& seat, std::uint32_t core);
  void fill(std::uint32_t core);

  std::mutex mutex_;  // For the seats too.
  cpu_set_t allowed_{};
  std::vector<std::uint32_t> cores_;
  std::vector<unsigned> load_ = std::vector<unsigned>(CPU_SETSIZE);
  std::vector<CoreSeat*> taken_;
  std::shared_ptr<Workers> workers_ = Workers::of_this_thread();
};

// The place of one supervisor and its host.
class CoreSeat {
 public:
  // On the supervisor's thread.
  explicit CoreSeat(CoreTable& table);
  CoreSeat(const CoreSeat&) = delete;
  CoreSeat& operator=(const CoreSeat&) = delete;

  // A seat is taken while there is work. Whoever wakes the supervisor takes it, so that it wakes on
  // the right core.
  void take();
  void leave();

  // A host must be replaced before it is reaped. It stays on `pinned_core` if the kernel lets it,
  // even outside drec's own affinity, since its code may ask which core it is on.
  void set_host(std::optional<LiveTid> host, std::optional<std::uint32_t> pinned_core);

  void note_stop();

 private:
  friend class CoreTable;

  void bind_supervisor();
  void bind_host();

  CoreTable& table_;
  LiveTid supervisor_;
  std::shared_ptr<Workers> workers_;
  std::optional<LiveTid> host_;
  std::uint32_t core_;
  bool is_pinned_ = false;
  std::optional<std::uint32_t> supervisor_bound_to_;
  std::optional<std::uint32_t> host_bound_to_;
  std::atomic<unsigned> stops_until_binding_{0};
};

}  // namespace drec
