// The threads that replay streams, one stream at a time each. None ends before the pool does: a
// host dies with the thread that launched it or its ancestor.
#pragma once

#include <condition_variable>
#include <functional>
#include <list>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "replayer/core_sharing.h"
#include "replayer/host_process.h"

namespace drec {

// What a thread keeps from one stream to the next.
struct PooledSupervisor {
  CoreSeat seat;
  std::optional<HostProcess> spare_host{};  // Emptied, which is far cheaper than a new one.
};

class SupervisorPool {
 public:
  using Job = std::function<void(PooledSupervisor&)>;

  SupervisorPool(CoreTable& cores, bool may_take_traps)
      : cores_(cores), may_take_traps_(may_take_traps) {}
  // Waits for the jobs, which may start no more of them.
  ~SupervisorPool();

  // At once, on an idle thread or a new one, whose seat is taken.
  Result<> start(Job job);

 private:
  struct Member {
    Job job{};
    PooledSupervisor* supervisor = nullptr;
    std::condition_variable woken{};
    std::jthread thread{};
  };

  void serve(Member& member);

  CoreTable& cores_;
  bool may_take_traps_;
  std::mutex mutex_;
  std::vector<Member*> idle_;
  bool is_closing_ = false;
  std::list<Member> members_;
};

}  // namespace drec
