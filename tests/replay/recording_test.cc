// What a recording promises beyond an exact replay.
#include <doctest/doctest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <future>
#include <set>

#include "tests/replay/guest_run.h"
#include "tests/support/must.h"

namespace drec::test {
namespace {

std::vector<std::string> event_names(const std::filesystem::path& log) {
  std::vector<std::string> names;
  must(read_events(log, {}, [&](const Event& event) {
    names.push_back(event.name);
    return true;
  }));
  return names;
}

TEST_CASE("hot calls take the fast path, in every kind of program") {
  for (const char* name : {"clocks", "static_glibc", "static_musl", "jump_behind_syscall"}) {
    CAPTURE(name);
    const LogInfo info = must(read_info(record_guest(name).log));
    CHECK(info.fast_path_events > info.events * 8 / 10);
    CHECK(must(read_info(record_guest(name, {.fast_path = false}).log)).fast_path_events == 0);
  }
}

TEST_CASE("both paths record the same events") {
  const Recorded fast = record_guest("bad_buffers");
  const Recorded slow = record_guest("bad_buffers", {.fast_path = false});
  CHECK((event_names(fast.log) == event_names(slow.log)));
  CHECK(event_names(fast.log).size() == replay_log(fast.log).result.events);
}

TEST_CASE("each refused call gives one warning, which the log keeps") {
  const Recorded recorded = record_guest("unknown_syscalls");
  const std::set<std::string> distinct{recorded.warnings.begin(), recorded.warnings.end()};
  CHECK(distinct.size() == recorded.warnings.size());
  CHECK(distinct.contains(
      "the guest asked for the unknown system call -1, which drec cannot record; it got ENOSYS"));
  CHECK(must(read_info(recorded.log)).warnings == recorded.warnings);
  CHECK(record_guest("directory_stat").warnings.empty());
}

TEST_CASE("an unknown ioctl is reported only where memory is too large to compare") {
  const Recorded recorded = record_guest("unknown_ioctl");
  CHECK(recorded.warnings.size() == (std::filesystem::exists("/proc/self/ns/user") ? 1 : 0));
}

TEST_CASE("random changes to the memory map replay exactly") {
  for (int seed = 2; seed <= 25; ++seed) {
    CAPTURE(seed);
    const Recorded recorded =
        record_guest("random_memory_calls", {.command = {std::to_string(seed)}});
    REQUIRE(recorded.ending.exit_status() == 0);
    check_replays(recorded);
  }
}

TEST_CASE("threads record and replay at once, and the caller keeps its own children") {
  const pid_t own_child = fork();
  if (own_child == 0) _exit(7);
  std::vector<std::future<void>> runs(4);
  for (std::future<void>& run : runs) {
    run = std::async(std::launch::async, [] { check_replays(record_guest("exec_chain")); });
  }
  for (std::future<void>& run : runs) run.get();
  int status = 0;
  CHECK(wait(&status) == own_child);
  CHECK(WEXITSTATUS(status) == 7);
  CHECK(wait(&status) == -1);
}

}  // namespace
}  // namespace drec::test
