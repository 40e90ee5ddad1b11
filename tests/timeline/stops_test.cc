// Breakpoints and watchpoints. These also run without debug registers.
#include <algorithm>

#include "tests/timeline/session.h"

namespace drec::test {
namespace {

constexpr std::uint64_t kPasses = 3'000'000;  // Of each loop in many_writers.c.

TEST_CASE("a watchpoint sees each kind of write, in both directions") {
  const Recorded recorded = record_guest("many_writers");
  const GuestAddress word = printed_addresses(recorded).at(0);
  // Debug registers cannot cover the wide one.
  for (const std::uint64_t size : {8, 64}) {
    CAPTURE(size);
    debug(recorded.log, [&](Session& session) {
      Timeline& timeline = session.timeline;
      timeline.pass_signals(UINT64_MAX);
      timeline.add_watchpoint({{word, size}});
      std::vector<std::uint64_t> values;
      std::vector<RecordedTid> writers;
      while (is<halt::Watch>(session.forwards())) {
        values.push_back(session.word_at(word));
        writers.push_back(timeline.current_thread());
      }
      // The first is the mapping itself, and the last the signal's frame.
      REQUIRE(values.size() == 7);
      CHECK((std::vector(values.begin(), values.end() - 1) ==
             std::vector<std::uint64_t>{0, 1, 2, 3, 4, 5}));
      CHECK(std::ranges::count(writers, timeline.pid()) == 6);
      CHECK((writers[5] != timeline.pid()));

      for (values.pop_back(); !values.empty(); values.pop_back(), writers.pop_back()) {
        REQUIRE(is<halt::Watch>(session.backwards()));
        CHECK(session.word_at(word) == values.back());
        CHECK((timeline.current_thread() == writers.back()));
      }
      CHECK(is<halt::Watch>(session.backwards()));
      CHECK(timeline.read_memory({word, 8}).empty());
      CHECK(is<halt::StartOfHistory>(session.backwards()));
    });
  }
}

TEST_CASE("going back finds the last of millions of hits, and tells reads from writes") {
  const Recorded recorded = record_guest("many_writers");
  const std::vector<GuestAddress> addresses = printed_addresses(recorded);
  const GuestAddress word = addresses.at(0), counter = addresses.at(1), in_loop = addresses.at(2);
  debug(recorded.log, [&](Session& session) {
    Timeline& timeline = session.timeline;
    timeline.pass_signals(UINT64_MAX);
    must(timeline.go_to_end());
    std::uint64_t stops = 0;
    timeline.add_breakpoint(in_loop, [&](auto&, auto&) { return ++stops > 0; });
    for (std::uint64_t pass = 3 * kPasses - 1; pass > 3 * kPasses - 4; --pass) {
      REQUIRE(is<halt::Breakpoint>(session.backwards()));
      CHECK(session.word_at(counter) == 256 * pass);
    }
    CHECK(stops < 2000);
    timeline.remove_breakpoint(in_loop);

    // From the signal's frame, with all of the second loop behind it.
    timeline.add_watchpoint({{word, 8}});
    REQUIRE(is<halt::Watch>(session.backwards()));
    timeline.remove_watchpoint({{word, 8}});
    for (const auto kind : {Watchpoint::Kind::kRead, Watchpoint::Kind::kWrite}) {
      timeline.add_watchpoint({{counter, 8}, kind});
      REQUIRE(is<halt::Watch>(session.backwards()));
      timeline.remove_watchpoint({{counter, 8}, kind});
      const bool is_at_add = kind == Watchpoint::Kind::kWrite;
      CHECK((session.registers().ip() == in_loop) == is_at_add);
      CHECK(session.word_at(counter) == 256 * (2 * kPasses - (is_at_add ? 1 : 0)));
    }

    // Nothing but the kernel reads this word.
    timeline.add_watchpoint({{word, 8}, Watchpoint::Kind::kRead});
    CHECK(is<halt::StartOfHistory>(session.backwards()));
  });
}

TEST_CASE("a guest that reads its code sees no breakpoint, and no step leaves a trace") {
  const Recorded recorded = record_guest("awkward_instructions");
  const std::vector<GuestAddress> code = printed_addresses(recorded);
  debug(recorded.log, [&](Session& session) {
    Timeline& timeline = session.timeline;
    for (GuestAddress at = code.at(0); at < code.at(1); at = at + 1) timeline.add_breakpoint(at);
    std::vector<Registers> at_breakpoints;
    while (is<halt::Breakpoint>(session.forwards())) at_breakpoints.push_back(session.registers());
    CHECK(at_breakpoints.size() > 400);
    CHECK(session.output == recorded.output);

    // Steps see the same, also once the recorder has patched the call.
    must(timeline.go_to_start());
    session.output.clear();
    REQUIRE(is<halt::Breakpoint>(session.forwards()));
    std::vector<Registers> at_steps;
    while (at_steps.size() < at_breakpoints.size()) {
      const Registers registers = session.registers();
      if (Range::between(code[0], code[1]).contains(registers.ip())) at_steps.push_back(registers);
      REQUIRE(is<halt::Stepped>(session.forwards(timeline.pid())));
    }
    CHECK((at_steps == at_breakpoints));
    for (int step = 0; step < 3000; ++step) session.forwards(timeline.pid());
    session.run_to_end();
    CHECK(session.output == recorded.output);
  });
}

TEST_CASE("stops at and around an anchor do not keep a position from being found") {
  for (const char* guest :
       {"loop_short_instructions", "inside_rep_movsb", "inside_generated_code"}) {
    SUBCASE(guest) {
      const Recorded recorded = record_guest(guest);
      std::vector<Registers> at_signals;
      debug(recorded.log, [&](Session& session) {
        while (is<halt::Signal>(session.forwards())) at_signals.push_back(session.registers());
      });
      REQUIRE(!at_signals.empty());
      debug(recorded.log, [&](Session& session) {
        Timeline& timeline = session.timeline;
        timeline.add_watchpoint({{GuestAddress{0x1000}, 8}, Watchpoint::Kind::kAccess});
        for (const Registers& wanted : at_signals) {
          timeline.add_breakpoint(wanted.ip());
          Halt halt = halt::Breakpoint{};
          for (int hits = 0; is<halt::Breakpoint>(halt); halt = session.forwards()) {
            if (++hits == 5) timeline.remove_breakpoint(wanted.ip());
          }
          timeline.remove_breakpoint(wanted.ip());
          REQUIRE(is<halt::Signal>(halt));
          CHECK((session.registers() == wanted));
        }
        session.run_to_end();
        CHECK(session.output == recorded.output);
      });
    }
  }
}

}  // namespace
}  // namespace drec::test
