#include "replayer/supervisor_pool.h"

#include <algorithm>

#include "base/error.h"
#include "base/thread.h"
#include "base/x86_64/own_traps.h"
#include "tracer/control/supervisor_thread.h"

namespace drec {
namespace {

constexpr std::ptrdiff_t kMostIdleWithHosts = 16;

}  // namespace

SupervisorPool::~SupervisorPool() {
  {
    const std::lock_guard lock{mutex_};
    is_closing_ = true;
    for (Member* member : idle_) member->woken.notify_one();
  }
  members_.clear();
}

Result<> SupervisorPool::start(Job job) {
  const std::lock_guard lock{mutex_};
  if (!idle_.empty()) {
    Member& member = *idle_.back();
    idle_.pop_back();
    member.job = std::move(job);
    member.supervisor->seat.take();
    member.woken.notify_one();
    return {};
  }
  Member& member = members_.emplace_back();
  member.thread = DREC_TRY(start_thread("drec", [this, &member] { serve(member); }));
  Workers::of_this_thread()->remove(member.thread.native_handle());  // Its seat places it.
  member.job = std::move(job);
  return {};
}

void SupervisorPool::serve(Member& member) {
  drop_unhandled_sigchld();
  const OwnTraps own_traps{may_take_traps_};
  std::unique_lock lock{mutex_};
  PooledSupervisor supervisor{CoreSeat{cores_}};
  member.supervisor = &supervisor;
  supervisor.seat.take();
  const auto has_host = [](const Member* idle) { return idle->supervisor->spare_host.has_value(); };
  while (member.job) {
    lock.unlock();
    std::exchange(member.job, nullptr)(supervisor);
    lock.lock();
    if (std::ranges::count_if(idle_, has_host) >= kMostIdleWithHosts) {
      lock.unlock();
      supervisor.spare_host.reset();
      lock.lock();
    }
    supervisor.seat.leave();
    // Those with a host are asked first.
    idle_.insert(supervisor.spare_host ? idle_.end() : idle_.begin(), &member);
    member.woken.wait(lock, [&] { return member.job || is_closing_; });
  }
  std::erase(idle_, &member);
  lock.unlock();
}

}  // namespace drec
