#include "base/thread.h"

#include <pthread.h>

#include <system_error>

#include "base/error.h"

namespace drec {

Result<std::jthread> start_thread(const char* name, std::function<void()> body) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  Result<std::jthread> thread = std::jthread{};
  try {
    thread = std::jthread{[name, body = std::move(body)] {
      pthread_setname_np(pthread_self(), name);
      body();
    }};
  } catch (const std::system_error& error) {
    thread = system_failure("start a thread", error.code().value());
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return thread;
}

}  // namespace drec
