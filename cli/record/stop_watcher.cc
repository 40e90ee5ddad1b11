#include "cli/record/stop_watcher.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <csignal>
#include <cstdint>
#include <string_view>
#include <thread>

namespace drec::cli {
namespace {

using Clock = std::chrono::steady_clock;

// Short stops end promptly, and long ones cost next to nothing.
constexpr std::chrono::milliseconds kFirstPause{1};
constexpr std::chrono::milliseconds kLongestPause{100};

std::string_view after(std::string_view name, std::string_view status) {
  const std::size_t start = status.find(name);
  return start == std::string_view::npos ? "" : status.substr(start + name.size());
}

bool ends_stop(std::string_view hex_set) {
  std::uint64_t set = 0;
  std::from_chars(hex_set.data(), hex_set.data() + hex_set.size(), set, 16);
  return (set & (1U << (SIGCONT - 1) | 1U << (SIGKILL - 1))) != 0;
}

}  // namespace

StopWatcher::StopWatcher(std::optional<pid_t> guest,
                         std::optional<std::chrono::nanoseconds> patience)
    : status_file_(guest ? fmt::format("/proc/{}/status", *guest) : "") {
  const pid_t drec = getpid();
  pid_ = fork();
  if (pid_ == 0) watch(drec, patience);
}

StopWatcher::~StopWatcher() {
  if (pid_ < 0) return;
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

// A stop signal discards any earlier SIGCONT. A later one stays pending, even if the guest ignores
// it, until the supervisor lets the guest run. So does SIGKILL, which may only move the guest on to
// a last stop before its exit.
bool StopWatcher::stop_is_over() const {
  std::array<char, 16384> buffer{};
  const int file = open(status_file_.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return false;
  const ssize_t size = read(file, buffer.data(), buffer.size());
  close(file);
  const std::string_view status{buffer.data(), static_cast<std::size_t>(std::max(size, 0L))};
  return after("\nState:\t", status).starts_with('Z') || ends_stop(after("\nSigPnd:\t", status)) ||
         ends_stop(after("\nShdPnd:\t", status));
}

// Runs in the copy of a threaded process: no allocation, no locks.
void StopWatcher::watch(pid_t drec, std::optional<std::chrono::nanoseconds> patience) const {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const Clock::time_point start = Clock::now();
  // One SIGCONT would not do, since drec may not have stopped yet.
  for (auto pause = kFirstPause; getppid() == drec; pause = std::min(2 * pause, kLongestPause)) {
    std::this_thread::sleep_for(pause);
    if (stop_is_over() || (patience && Clock::now() - start >= *patience)) kill(drec, SIGCONT);
  }
  _exit(0);
}

}  // namespace drec::cli
