// Logs with many tasks and streams that are wrong, cut off, or given up on.
#include <doctest/doctest.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "tests/replay/altered_log.h"
#include "tests/support/must.h"

namespace drec::test {
namespace {

std::vector<Event> all_events(const std::filesystem::path& log) {
  std::vector<Event> events;
  must(read_events(log, {}, [&](const Event& event) {
    events.push_back(event);
    return true;
  }));
  return events;
}

// Spoils the first `count` runs of calls that tasks other than the first make. The replay must name
// the last call of the earliest run.
void check_names_first_spoiled_run(const Recorded& recorded, int count) {
  const std::vector<Event> events = all_events(recorded.log);
  std::size_t passed = 0;
  std::optional<Event> expected;
  const Divergence divergence = divergence_of(altered(recorded, [&](Item& item) {
    passed += count_events(item);
    auto* calls = std::get_if<item::Calls>(&item);
    if (calls == nullptr || events.at(passed - 1).tid == events[0].tid) return false;
    ++calls->chain;
    if (!expected) expected = events[passed - 1];
    return --count == 0;
  }));
  REQUIRE(expected);
  CHECK(divergence.event == expected->number);
  CHECK(divergence.pid == expected->pid);
  CHECK(divergence.tid == expected->tid);
  CHECK(divergence.kind == "data");
}

// The first item of its kind is changed.
template <typename Kind>
std::filesystem::path with_changed(const Recorded& recorded, void (*change)(Kind&)) {
  return altered(recorded, [&](Item& item) {
    auto* found = std::get_if<Kind>(&item);
    if (found != nullptr) change(*found);
    return found != nullptr;
  });
}

void check_is_bad(const std::filesystem::path& log) {
  const Result<Replay> result = verify(log);
  REQUIRE_FALSE(result);
  CHECK_MESSAGE(result.error().kind == ErrorKind::kBadLog, result.error().message);
}

void check_truncated(const std::filesystem::path& log, const Recorded& whole) {
  const Replayed replayed = replay_log(log);
  CHECK(replayed.result.verdict == Verdict::kTruncated);
  CHECK(whole.output.starts_with(replayed.output));
}

TEST_CASE("a divergence in a child or a thread names its pid and tid") {
  for (const char* guest : {"fork_tree", "vfork_spawn", "hundred_in_order"}) {
    CAPTURE(guest);
    check_names_first_spoiled_run(record_guest(guest), 1);
  }
}

TEST_CASE("of several streams that diverge, the one with the lowest event is reported") {
  const Recorded recorded = record_guest("fork_tree");
  for (int round = 0; round < 5; ++round) check_names_first_spoiled_run(recorded, 16);
}

TEST_CASE("a call is checked when it is entered") {
  const Recorded recorded = record_guest("fork_tree");
  const auto log =
      with_changed<item::EnterCall>(recorded, [](item::EnterCall& entry) { ++entry.chain; });
  CHECK(divergence_of(log).kind == "data");
}

TEST_CASE("a log that names impossible tasks or streams is bad") {
  check_is_bad(with_changed<item::Switch>(record_guest("hundred_in_order"),
                                          [](item::Switch& turn) { turn.tid = RecordedTid{1}; }));
  const Recorded recorded = record_guest("fork_tree");
  std::optional<StreamId> first_copy;
  check_is_bad(altered(recorded, [&](Item& item) {
    auto* fork = std::get_if<item::Fork>(&item);
    if (fork == nullptr) return false;
    const bool is_second = first_copy.has_value();
    fork->copy = first_copy.value_or(fork->copy);
    first_copy = fork->copy;
    return is_second;
  }));
}

TEST_CASE("every cut of a log with many processes ends as truncated") {
  for (const char* guest : {"fork_tree", "vfork_spawn", "shared_counter_race"}) {
    CAPTURE(guest);
    const Recorded recorded = record_guest(guest);
    const std::filesystem::path cut = *recorded.folder / "cut.drec";
    std::filesystem::copy_file(recorded.log, cut);
    // Most of the items lie at the end, behind the files.
    const std::uint64_t whole = std::filesystem::file_size(cut);
    for (std::uint64_t lost = 1; lost < whole - 4096; lost += 97 + lost / 8) {
      CAPTURE(lost);
      std::filesystem::resize_file(cut, whole - lost);
      check_truncated(cut, recorded);
    }
  }
}

TEST_CASE("a stream that waits for ever ends the replay as truncated") {
  const Recorded recorded = record_guest("fork_tree");
  for (int skipped = 0; skipped < 30; skipped += 3) {
    CAPTURE(skipped);
    int left = skipped;
    check_truncated(altered(recorded,
                            [&](Item& item) {
                              auto* after = std::get_if<item::After>(&item);
                              if (after == nullptr || left-- > 0) return false;
                              after->items += 1'000'000;
                              return true;
                            }),
                    recorded);
  }
}

// Returns once no descendant of the replaying process is left.
void kill_replay_and_reap(const std::filesystem::path& log, std::chrono::milliseconds delay) {
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  const pid_t replaying = fork();
  if (replaying == 0) {
    while (verify(log)) {
    }
    _exit(1);
  }
  std::this_thread::sleep_for(delay);
  kill(replaying, SIGKILL);
  while (waitpid(-1, nullptr, __WALL) > 0) {
  }
}

TEST_CASE("a replay that is killed leaves no process behind") {
  const Recorded recorded = record_guest("fork_tree");
  for (int delay = 10; delay < 90; delay += 2) {
    CAPTURE(delay);
    const pid_t reaper = fork();
    if (reaper == 0) {
      alarm(20);
      kill_replay_and_reap(recorded.log, std::chrono::milliseconds{delay});
      _exit(0);
    }
    int status = -1;
    REQUIRE(waitpid(reaper, &status, 0) == reaper);
    REQUIRE(status == 0);
  }
}

}  // namespace
}  // namespace drec::test
