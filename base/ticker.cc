#include "base/ticker.h"

#include "base/error.h"
#include "base/thread.h"

namespace drec {

Result<std::unique_ptr<Ticker>> Ticker::start(Clock::time_point first, Tick tick) {
  std::unique_ptr<Ticker> ticker{new Ticker};
  auto body = [&self = *ticker, first, tick = std::move(tick)] {
    std::unique_lock lock{self.mutex_};
    Clock::time_point next = first;
    while (!self.changed_.wait_until(lock, next, [&] { return self.stopping_; })) next = tick();
  };
  ticker->thread_ = DREC_TRY(start_thread("drec-ticker", std::move(body)));
  return ticker;
}

Ticker::~Ticker() {
  {
    const std::lock_guard lock{mutex_};
    stopping_ = true;
  }
  changed_.notify_one();
}

}  // namespace drec
