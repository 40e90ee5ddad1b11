// Seeded properties: whatever a timeline shows on its way forwards, it shows again on its way back.
// DREC_TEST_SEED chooses other places, and DREC_TEST_GUEST another guest.
#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <random>

#include "tests/timeline/session.h"

namespace drec::test {
namespace {

using Random = std::mt19937_64;

Random seeded() {
  const char* seed = std::getenv("DREC_TEST_SEED");
  return Random{seed == nullptr ? 1 : std::strtoull(seed, nullptr, 10)};
}

std::vector<const char*> chosen_guests() {
  if (const char* guest = std::getenv("DREC_TEST_GUEST")) return {guest};
  return {"asan_report",         "awkward_instructions", "clocks",           "code_changes",
          "condvar_queue",       "death_abort",          "deep_stack",       "exec_chain",
          "fault_handlers",      "handler_context",      "inside_rep_movsb", "interrupted_calls",
          "late_shared_memfd",   "loop_changes_code",    "loop_memory_only", "main_exits_first",
          "mapped_file_changes", "old_entry_points",     "racing_counter",   "random_memory_calls",
          "shared_counter_race", "smashed_return",       "static_musl",      "thread_registers",
          "vfork_spawn"};
}

// Mostly where the guest's own code runs, and not the loader's.
void go_anywhere(Session& session, Random& random) {
  const Timeline& timeline = session.timeline;
  const std::uint64_t events = timeline.last_event() - timeline.first_event() + 1;
  const std::uint64_t back = random() % (random() % 2 == 0 ? events : std::min(events, 24UL));
  session.go_to_event(timeline.last_event() - back);
  for (std::uint64_t steps = 1 + random() % 20; steps > 0; --steps) {
    session.backwards(timeline.current_thread());
  }
}

bool is_fault(const Halt& halt) {
  const auto* signal = std::get_if<halt::Signal>(&halt);
  return signal != nullptr && signal->code > 0 &&
         (signal->number == SIGSEGV || signal->number == SIGBUS || signal->number == SIGILL ||
          signal->number == SIGFPE || signal->number == SIGTRAP);
}

// Where others run between two steps, a step back ends after their work, and a step forwards
// before.
void check_steps_are_undone(Session& session, std::uint64_t steps) {
  Timeline& timeline = session.timeline;
  const RecordedTid thread = timeline.current_thread();
  std::vector<ThreadState> states{session.state()};
  std::vector<bool> ran_alone;
  while (states.size() <= steps) {
    const std::uint64_t event = timeline.event();
    const bool had_others = timeline.threads().size() > 1;  // The last may end during the step.
    const Halt halt = session.forwards(thread);
    if (!is<halt::Stepped>(halt) && !is<halt::Signal>(halt)) return;
    if (timeline.current_thread() != thread) return;
    if (is_fault(halt)) continue;  // That instruction has not run.
    ran_alone.push_back((!had_others && timeline.threads().size() == 1) ||
                        timeline.event() == event);
    states.push_back(session.state());
  }
  for (states.pop_back(); !states.empty(); states.pop_back(), ran_alone.pop_back()) {
    CAPTURE(states.size());
    REQUIRE(is<halt::Stepped>(session.backwards(thread)));
    const ThreadState state = session.state();
    REQUIRE(state.general.rip == states.back().general.rip);
    REQUIRE((state.general == states.back().general && state.extended == states.back().extended));
    if (ran_alone.back()) REQUIRE((state.digest == states.back().digest));
  }
}

// A watchpoint halts on the other side of its access, so it is known by its kind alone.
struct Sight {
  std::size_t kind;
  RecordedTid thread;
  std::optional<ThreadState> state;
  bool operator==(const Sight&) const = default;
};

Sight sight_of(Session& session, const Halt& halt) {
  if (is<halt::Watch>(halt)) return {halt.index(), {}, std::nullopt};
  return {halt.index(), session.timeline.current_thread(), session.state()};
}

void check_halts_recur(Session& session, std::size_t count) {
  std::vector<Sight> sights;
  while (sights.size() < count) {
    const Halt halt = session.backwards();
    sights.push_back(sight_of(session, halt));
    if (is<halt::StartOfHistory>(halt)) break;
  }
  // Going back has left it before an access, but at any other halt.
  if (sights.back().state) sights.pop_back();
  for (; !sights.empty(); sights.pop_back()) {
    CAPTURE(sights.size());
    const Sight sight = sight_of(session, session.forwards());
    REQUIRE(sight.kind == sights.back().kind);
    REQUIRE((sight == sights.back()));
  }
}

TEST_CASE("from any place, going there and back gives the same registers and digest") {
  for (const char* guest : chosen_guests()) {
    SUBCASE(guest) {
      const Recorded recorded = record_guest(guest);
      debug(recorded.log, [&](Session& session) {
        Timeline& timeline = session.timeline;
        CHECK((session.run_to_end().ending == recorded.ending));
        const ThreadState at_end = session.state();

        Random random = seeded();
        for (int round = 0; round < 3; ++round) {
          CAPTURE(round);
          go_anywhere(session, random);
          check_steps_are_undone(session, 1 + random() % 40);

          go_anywhere(session, random);
          const Registers here = session.registers();
          const Watchpoint stack{{here.sp() - 8, 8}};
          round == 0 ? timeline.add_watchpoint(stack) : timeline.add_breakpoint(here.ip());
          // Backwards, a signal and the write of its frame halt at the same moment.
          timeline.pass_signals(round == 0 ? UINT64_MAX : 0);
          check_halts_recur(session, 5);
          timeline.remove_breakpoint(here.ip());
          timeline.remove_watchpoint(stack);
        }
        REQUIRE(is<halt::EndOfHistory>(must(timeline.go_to_end())));
        CHECK((session.state() == at_end));
      });
    }
  }
}

TEST_CASE("steps are undone inside a loop whose registers repeat") {
  const Recorded recorded = record_guest("many_writers");
  const std::vector<GuestAddress> addresses = printed_addresses(recorded);
  const GuestAddress counter = addresses.at(1), in_loop = addresses.at(2);
  debug(recorded.log, [&](Session& session) {
    Timeline& timeline = session.timeline;
    timeline.pass_signals(UINT64_MAX);
    must(timeline.go_to_end());
    Random random = seeded();
    for (int round = 0; round < 8; ++round) {
      std::uint64_t passes = 1 + random() % 500;
      timeline.add_breakpoint(in_loop);
      REQUIRE(is<halt::Breakpoint>(session.backwards()));
      const std::uint64_t wanted = session.word_at(counter) - 256 * passes;
      timeline.add_breakpoint(in_loop, [&](const Registers&, const MemoryReader& memory) {
        std::uint64_t value = 0;
        memory.read_some(counter, mutable_bytes_of(value));
        return value == wanted;
      });
      REQUIRE(is<halt::Breakpoint>(session.backwards()));
      timeline.remove_breakpoint(in_loop);
      const ThreadState before = session.state();

      // Three instructions make a pass. More steps than the trail holds must be found anew.
      passes = round == 0 ? 800 : 1 + random() % 30;
      for (std::uint64_t step = 0; step < 3 * passes; ++step) session.backwards(timeline.pid());
      CHECK((session.registers() == before.general));
      CHECK(session.word_at(counter) == wanted - 256 * passes);
      check_steps_are_undone(session, 1 + random() % 60);
      for (std::uint64_t step = 0; step < 3 * passes; ++step) session.forwards(timeline.pid());
      REQUIRE((session.state() == before));
    }
  });
}

}  // namespace
}  // namespace drec::test
