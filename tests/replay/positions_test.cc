// A position is found exactly, or not at all.
#include <doctest/doctest.h>
#include <fmt/core.h>

#include <array>
#include <cstdlib>

#include "hashcheck/event_hash.h"
#include "tests/replay/altered_log.h"
#include "tests/support/must.h"

namespace drec::test {
namespace {

using item::Position;

// On a busy machine the signal can come before the loop has begun.
Recorded record_count(const std::string& how) {
  for (int attempt = 0; attempt < 100; ++attempt) {
    Recorded recorded = record_guest("counts_until_signal", {.command = {how}});
    if (std::stoul(recorded.output) > 100) return recorded;
  }
  FAIL("the guest never came to count");
  return {};
}

std::filesystem::path with_position(const Recorded& recorded,
                                    const std::function<void(Position&)>& change) {
  return altered(recorded, [&](Item& item) {
    auto* position = std::get_if<Position>(&item);
    return position != nullptr && (change(*position), true);
  });
}

Event event_at_position(const Recorded& recorded) {
  Event found;
  must(read_events(recorded.log, {}, [&](const Event& event) {
    found = event;
    return !event.position;
  }));
  REQUIRE(found.position.has_value());
  return found;
}

// Makes it the position at which the counter, which is alone on its page, had another value.
void move_counter(Position& position, std::int64_t by) {
  Position::Witness& counter = position.witnesses.at(0);
  const auto hash_with = [&](std::uint64_t value) {
    const std::array<std::uint64_t, kPageSize / 8> page{value};
    const XXH128_hash_t hash = XXH3_128bits_withSeed(&page, kPageSize, counter.address.value());
    return __uint128_t{hash.high64} << 64 | hash.low64;
  };
  const __uint128_t digest = (__uint128_t{position.high} << 64 | position.low) -
                             hash_with(counter.value) + hash_with(counter.value + by);
  position.low = static_cast<std::uint64_t>(digest);
  position.high = static_cast<std::uint64_t>(digest >> 64);
  counter.value += by;
}

TEST_CASE("a signal that is replayed one pass of a loop too early is a divergence") {
  SUBCASE("at the signal, if a register counts the passes") {
    const Recorded recorded = record_count("register");
    const Divergence divergence =
        divergence_of(with_position(recorded, [](Position& position) { --position.general.rax; }));
    CHECK(divergence.kind == "data");
    CHECK(divergence.event == event_at_position(recorded).number);
  }
  SUBCASE("at the signal too, if only memory does") {
    const Recorded recorded = record_count("memory");
    const Divergence divergence = divergence_of(
        with_position(recorded, [](Position& position) { move_counter(position, -1); }));
    CHECK(divergence.kind == "data");
    CHECK(divergence.event == event_at_position(recorded).number);
  }
}

TEST_CASE("a position is found without its hints") {
  const Recorded recorded = record_count("memory");
  const std::filesystem::path log = with_position(recorded, [](Position& position) {
    position.witnesses.clear();
    position.code.clear();
  });
  const Replayed replayed = replay_log(log);
  CHECK(replayed.result.verdict == Verdict::kFaithful);
  CHECK(replayed.output == recorded.output);
}

TEST_CASE("a search for a state that never comes ends, and says how near it came") {
  const Recorded recorded = record_count("memory");
  const Event signal = event_at_position(recorded);

  const Divergence in_register =
      divergence_of(with_position(recorded, [](Position& position) { position.general.r15 ^= 1; }));
  CHECK(in_register.kind == "position");
  CHECK(in_register.event == signal.number);
  CHECK(in_register.replayed.ends_with("differed in r15"));
  CHECK(in_register.stack.front().function == "main");

  GuestAddress page;
  const Divergence in_memory = divergence_of(with_position(recorded, [&](Position& position) {
    position.low ^= 1;
    position.changed_pages.front().hash ^= 1;
    page = position.changed_pages.front().address;
  }));
  CHECK(in_memory.kind == "memory");
  CHECK(in_memory.replayed.ends_with(fmt::format("the page at {:#x}", page.value())));

  const Divergence nowhere =
      divergence_of(with_position(recorded, [](Position& position) { position.general.rip = 8; }));
  CHECK(nowhere.replayed.ends_with("it never came there"));
}

TEST_CASE("a position is found without debug registers") {
  const Recorded recorded = record_guest("inside_generated_code");
  const char* before = std::getenv("DREC_DISABLE");
  const std::string disabled = before != nullptr ? before : "";
  setenv("DREC_DISABLE", (disabled + ",debug-registers").c_str(), 1);
  check_replays(recorded);
  setenv("DREC_DISABLE", disabled.c_str(), 1);
}

}  // namespace
}  // namespace drec::test
