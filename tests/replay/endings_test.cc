// However a recording ends, its log replays as far as it goes and never wrongly.
#include <doctest/doctest.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <random>
#include <thread>

#include "base/descriptor.h"
#include "base/process_maps.h"
#include "tests/replay/guest_run.h"
#include "tests/support/must.h"

namespace drec::test {
namespace {

using namespace std::chrono_literals;

// Sends `signal` at random intervals, from when the guest has printed until it has ended.
class SignalStorm {
 public:
  SignalStorm(int signal, unsigned seed) : signal_(signal), random_(seed) {}

  RecordOptions options(const std::string& how, std::chrono::milliseconds timeout) {
    return {.command = {how}, .timeout = timeout, .on_start = [this](int pid) { start(pid); }};
  }

 private:
  void start(int pid) {
    // A pidfd, so that no signal can reach a later owner of the pid.
    const auto guest =
        std::make_shared<Descriptor>(static_cast<int>(syscall(SYS_pidfd_open, pid, 0)));
    thread_ = std::jthread{[this, guest, pid](const std::stop_token& stop) {
      while (!stop.stop_requested() && !has_printed(pid)) std::this_thread::sleep_for(1ms);
      while (!stop.stop_requested()) {
        std::this_thread::sleep_for(std::chrono::microseconds{random_() % 2000});
        syscall(SYS_pidfd_send_signal, guest->get(), signal_, nullptr, 0);
      }
    }};
  }

  static bool has_printed(int pid) {
    const Result<std::string> io = read_whole_file(proc_path(LiveTid{pid}, "io"));
    return io && std::stoul(io->substr(io->find("syscw: ") + 7)) >= 20;
  }

  int signal_;
  std::minstd_rand random_;
  std::jthread thread_;
};

std::vector<Event> last_events(const Recorded& recorded, std::uint64_t count) {
  std::vector<Event> events;
  const std::uint64_t total = must(read_info(recorded.log)).events;
  must(read_events(recorded.log, {total - count + 1}, [&](const Event& event) {
    events.push_back(event);
    return true;
  }));
  REQUIRE(events.size() == count);
  return events;
}

TEST_CASE("a timed-out log is whole, whatever the guest was doing") {
  for (const char* how : {"spin", "calls", "sleep", "prints", "waits", "stops"}) {
    CAPTURE(how);
    const Recorded recorded = record_guest("endless", {.command = {how}, .timeout = 400ms});
    CHECK(recorded.ending.kind == Ending::Kind::kTimedOut);
    check_replays(recorded);
  }
}

TEST_CASE("a time-out may come at any instruction of the runtime") {
  for (int round = 0; round < 150; ++round) {
    check_replays(record_guest("endless", {.command = {"calls"}, .timeout = 20ms}));
  }
}

TEST_CASE("a timed-out log ends at the position or in the call where the guest was") {
  const Recorded spinning = record_guest("endless", {.command = {"spin"}, .timeout = 700ms});
  CHECK(last_events(spinning, 1)[0].position.has_value());

  const Recorded waiting = record_guest("endless", {.command = {"waits"}, .timeout = 700ms});
  CHECK(last_events(waiting, 2)[0].name == "epoll_wait");
  CHECK(waiting.output.find("woken") == std::string::npos);
}

TEST_CASE("a fatal signal from outside may come at any instant") {
  for (unsigned seed = 1; seed <= 24; ++seed) {
    CAPTURE(seed);
    const int signal = seed % 2 == 0 ? SIGTERM : SIGKILL;
    SignalStorm storm{signal, seed};
    RecordOptions options = storm.options(seed % 3 == 0 ? "sleep" : "calls", 60s);
    options.fast_path = seed % 4 != 0;
    const Recorded recorded = record_guest("endless", options);
    CHECK(recorded.ending.exit_status() == 128 + signal);
    check_replays(recorded);
  }
}

TEST_CASE("signals that the guest never sees leave no trace, wherever they land") {
  for (const int signal : {SIGWINCH, SIGCONT}) {
    CAPTURE(signal);
    SignalStorm storm{signal, 1};
    const Recorded recorded = record_guest("endless", storm.options("calls,sleep", 700ms));
    CHECK(recorded.ending.kind == Ending::Kind::kTimedOut);
    CHECK(replay_log(recorded.log).result.verdict == Verdict::kFaithful);
    CHECK(must(read_info(recorded.log)).signals == 0);
  }
}

TEST_CASE("a handled signal from outside may come at any instant") {
  for (const char* how : {"handled,spin", "handled,calls", "handled,sleep"}) {
    CAPTURE(how);
    SignalStorm storm{SIGUSR1, 1};
    const Recorded recorded = record_guest("endless", storm.options(how, 700ms));
    CHECK(recorded.ending.kind == Ending::Kind::kTimedOut);
    check_replays(recorded);
    CHECK(must(read_info(recorded.log)).signals > 0);
  }
}

TEST_CASE("every byte that a killed guest has written is replayed") {
  for (unsigned seed = 1; seed <= 40; ++seed) {
    CAPTURE(seed);
    SignalStorm storm{SIGKILL, seed};
    RecordOptions options = storm.options(seed % 3 == 0 ? "floods" : "prints", 60s);
    options.fast_path = seed % 4 != 0;
    const Recorded recorded =
        record_guest("endless", options, seed % 2 == 0 ? OutputTo::kFile : OutputTo::kPipe);
    CHECK(recorded.ending.exit_status() == 128 + SIGKILL);
    check_replays(recorded);
  }
}

}  // namespace
}  // namespace drec::test
