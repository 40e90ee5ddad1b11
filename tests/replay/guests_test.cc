// Every program in tests/guests, on every combination of paths. The lines at a guest's top say what
// it exercises (`what:`), its status (`exit:`, default 0), and if it is not simply to replay
// (`expect: diverged`, or `expect: own test`).
#include <doctest/doctest.h>

#include <algorithm>
#include <filesystem>

#include "tests/replay/guest_run.h"

namespace drec::test {
namespace {

struct Guest {
  std::string name;
  std::string expectation;
  int status = 0;
};

std::string heading(const std::string& source, const std::string& key) {
  const std::size_t found = source.find("\n// " + key + ": ");
  if (found == std::string::npos) return "";
  const std::size_t start = source.find(": ", found) + 2;
  return source.substr(start, source.find('\n', start) - start);
}

std::vector<Guest> guests_expected_to(const std::string& expectation) {
  std::vector<Guest> guests;
  for (const auto& entry : std::filesystem::directory_iterator{GUEST_SOURCES}) {
    if (entry.path().extension() != ".c" && entry.path().extension() != ".cc") continue;
    const std::string source = read_file(entry.path());
    const Guest guest{entry.path().stem(), heading(source, "expect"),
                      std::stoi("0" + heading(source, "exit"))};
    if (guest.expectation == expectation) guests.push_back(guest);
  }
  std::sort(guests.begin(), guests.end(), [](auto& a, auto& b) { return a.name < b.name; });
  REQUIRE(!guests.empty());
  return guests;
}

TEST_CASE("a guest replays exactly, whichever path recorded it and whichever replays it") {
  for (const Guest& guest : guests_expected_to("")) {
    SUBCASE(guest.name.c_str()) {
      for (const bool fast_path : {true, false}) {
        CAPTURE(fast_path);
        const Recorded recorded = record_guest(guest.name, {.fast_path = fast_path},
                                               fast_path ? OutputTo::kPipe : OutputTo::kFile);
        CAPTURE(recorded.ending.reason);
        INFO(recorded.errors.substr(0, 300));
        CHECK(recorded.ending.exit_status() == guest.status);
        check_replays(recorded, true);
        if (fast_path) check_replays(recorded, false);
      }
    }
  }
}

TEST_CASE("an input that was not recorded is reported as a divergence on every path") {
  for (const Guest& guest : guests_expected_to("diverged")) {
    SUBCASE(guest.name.c_str()) {
      for (const bool fast_path : {true, false}) {
        CAPTURE(fast_path);
        const Recorded recorded = record_guest(guest.name, {.fast_path = fast_path});
        REQUIRE(recorded.ending.exit_status() == guest.status);
        CHECK(replay_log(recorded.log, true).result.verdict == Verdict::kDiverged);
        CHECK(replay_log(recorded.log, false).result.verdict == Verdict::kDiverged);
      }
    }
  }
}

}  // namespace
}  // namespace drec::test
