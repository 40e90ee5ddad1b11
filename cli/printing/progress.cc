#include "cli/printing/progress.h"

#include <fmt/core.h>

#include <chrono>
#include <condition_variable>
#include <utility>

namespace drec::cli {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds kBeforeFirst{2000};
constexpr std::chrono::milliseconds kBetweenUpdates{250};
constexpr std::chrono::milliseconds kBetweenPlainLines{10'000};

// False if it was told to stop.
bool sleep_for(std::chrono::milliseconds time, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock{mutex};
  return !std::condition_variable_any{}.wait_for(lock, stop, time,
                                                 [&] { return stop.stop_requested(); });
}

}  // namespace

Progress::Progress(std::string activity, Console& console, std::string unit)
    : activity_(std::move(activity)),
      unit_(std::move(unit)),
      console_(console),
      thread_([this](const std::stop_token& stop) { show_until(stop); }) {}

Progress::~Progress() {
  thread_.request_stop();
  thread_.join();
  console_.clear_progress();
}

void Progress::update(std::uint64_t done, std::uint64_t total) {
  if (total > 0) describe(fmt::format("past {} {} of {}", unit_, done, total));
}

void Progress::describe(std::string state) {
  const std::lock_guard lock{state_mutex_};
  state_ = std::move(state);
}

void Progress::show_until(const std::stop_token& stop) {
  const Clock::time_point start = Clock::now();
  for (auto pause = kBeforeFirst; sleep_for(pause, stop);) {
    const auto lock = borrow_console();
    std::string text =
        fmt::format("{} for {} s", activity_, (Clock::now() - start) / std::chrono::seconds{1});
    if (const std::lock_guard state_lock{state_mutex_}; !state_.empty()) text += ", " + state_;
    const bool shown = console_.show_progress(text);
    pause = shown && !console_.is_terminal() ? kBetweenPlainLines : kBetweenUpdates;
  }
}

}  // namespace drec::cli
