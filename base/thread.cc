#include "base/thread.h"

#include <pthread.h>

#include <latch>
#include <system_error>

#include "base/error.h"
#include "base/workers.h"
#include "base/x86_64/own_traps.h"

namespace drec {

Result<std::jthread> start_thread(const char* name, std::function<void()> body) {
  OwnTraps::lift();
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  Result<std::jthread> thread = std::jthread{};
  try {
    const std::shared_ptr<Workers>& workers = Workers::of_this_thread();
    // The thread may not leave its workers, or their cores, before it has been added to them.
    const auto added = std::make_shared<std::latch>(1);
    thread = std::jthread{[name, workers, added, body = std::move(body)] {
      pthread_setname_np(pthread_self(), name);
      added->wait();
      body();
      workers->remove(pthread_self());
    }};
    workers->add(thread->native_handle());
    added->count_down();
  } catch (const std::system_error& error) {
    thread = system_failure("start a thread", error.code().value());
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return thread;
}

}  // namespace drec
