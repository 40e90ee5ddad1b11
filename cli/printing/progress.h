// Showing how far long work has come.
#pragma once

#include <cstdint>
#include <mutex>
#include <stop_token>
#include <string>
#include <thread>

#include "cli/printing/console.h"

namespace drec::cli {

// It has a thread of its own, since a guest may compute for minutes between two events.
class Progress {
 public:
  // update() counts in `unit`s.
  Progress(std::string activity, Console& console, std::string unit = "event");
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void update(std::uint64_t done, std::uint64_t total);
  void describe(std::string state);

  // Any other use of the console needs this while the progress exists.
  [[nodiscard]] std::unique_lock<std::mutex> borrow_console() { return std::unique_lock{mutex_}; }

 private:
  void show_until(const std::stop_token& stop);

  std::string activity_;
  std::string unit_;
  Console& console_;
  std::mutex mutex_;
  std::mutex state_mutex_;  // The console's may be held while a write to it blocks.
  std::string state_;
  std::jthread thread_;
};

}  // namespace drec::cli
