// What the user should know about a recording that goes on.
#pragma once

#include <functional>
#include <set>
#include <string>

#include "base/x86_64/own_traps.h"
#include "logformat/log_writer.h"

namespace drec {

// Each text goes once to the caller, and into the log.
class Warnings {
 public:
  using Listener = std::function<void(const std::string&)>;

  Warnings(LogWriter& log, Listener listener) : log_(log), listener_(std::move(listener)) {}

  void add(const std::string& text) {
    if (given_.size() > kMost || !given_.insert(text).second) return;
    const std::string& given = given_.size() > kMost ? "further warnings are left out" : text;
    log_.warn(given);
    OwnTraps::lift();
    if (listener_) listener_(given);
  }

 private:
  static constexpr std::size_t kMost = 100;

  LogWriter& log_;
  Listener listener_;
  std::set<std::string> given_;
};

}  // namespace drec
