// Where a history begins and ends, what it shows, and what it costs.
#include <sys/mman.h>
#include <sys/wait.h>

#include <algorithm>
#include <map>
#include <thread>

#include "tests/replay/altered_log.h"
#include "tests/timeline/session.h"

namespace drec::test {
namespace {

std::vector<Event> events_of(const std::filesystem::path& log) {
  std::vector<Event> events;
  must(read_events(log, {}, [&](const Event& event) {
    events.push_back(event);
    return true;
  }));
  return events;
}

TEST_CASE("each process of a tree has its own history, with the numbers of the whole log") {
  for (const char* guest : {"late_shared_memfd", "vfork_spawn", "robust_shared_mutex"}) {
    SUBCASE(guest) {
      const Recorded recorded = record_guest(guest);
      const std::vector<Event> events = events_of(recorded.log);
      for (const Event& exit : events) {
        if (exit.kind != EventKind::kExit) continue;
        const auto drive = [&](Session& session) {
          CHECK(session.run_to_end().ending.value_or(Ending{.code = -1}).exit_status() ==
                exit.result);
          CHECK(session.timeline.last_event() == exit.number);
          for (auto event = events.rbegin(); event != events.rend(); ++event) {
            if (event->pid != exit.pid || (event->name != "write" && event->name != "mprotect")) {
              continue;
            }
            session.go_to_event(event->number);
            CHECK(raw(session.timeline.current_thread()) == event->tid);
            CHECK(session.timeline.event() >= event->number);
          }
          CHECK(is<halt::StartOfHistory>(must(session.timeline.go_to_start())));
        };
        debug(recorded.log, drive, {.pid = RecordedTid{exit.pid}});
      }
      CHECK(!Timeline::open(recorded.log, {.pid = RecordedTid{-5}}));
    }
  }
}

TEST_CASE("at each call, the code that it stands at is the file's own") {
  const Recorded recorded = record_guest("patched_site");
  debug(recorded.log, [&](Session& session) {
    Timeline& timeline = session.timeline;
    for (const std::uint64_t event : {timeline.last_event() / 2, timeline.last_event() - 1}) {
      session.go_to_event(event);
      CHECK(timeline.event() == event);
      const Registers at_call = session.registers();
      CHECK((timeline.read_memory({at_call.ip(), 2}) == Bytes{0x0f, 0x05}));
      for (const TimelineMapping& mapping : must(timeline.mappings())) {
        if ((mapping.protection & PROT_EXEC) == 0) continue;
        CAPTURE(mapping.path);
        const Bytes shown = timeline.read_memory(mapping.range);
        Bytes in_file(mapping.range.size);
        if (mapping.path.empty()) {
          CHECK(text_in(shown).starts_with("\177ELF"));  // The vDSO, and no stubs.
        } else {
          must(must(timeline.open_file(mapping.path))->read_at(mapping.offset, in_file));
          CHECK((shown == in_file));
        }
      }
    }
  });
}

TEST_CASE("a return to an address that is not canonical crashes at the return") {
  const Recorded recorded = record_guest("smashed_return");
  debug(recorded.log, [&](Session& session) {
    int faults = 0;
    while (is<halt::Signal>(session.forwards())) ++faults;
    CHECK(faults == 7);
    const Registers at_crash = session.registers();
    CHECK((session.timeline.read_memory({at_crash.ip(), 1}) == Bytes{0xc3}));
    CHECK(session.word_at(at_crash.sp()) == 0x4141414141414141);
    session.backwards(session.timeline.pid());
    CHECK(session.registers().rsp == at_crash.rsp + 8);
  });
}

TEST_CASE("a divergence ends the history, which can still be run backwards") {
  const Recorded recorded = record_guest("loop_memory_only");
  const auto spoil_digest = [](Item& item) {
    auto* digest = std::get_if<item::Digest>(&item);
    return digest != nullptr && ++digest->low != 0;
  };
  const auto spoil_position = [](Item& item) {
    auto* position = std::get_if<item::Position>(&item);
    return position != nullptr && ++position->general.r12 != 0;
  };
  const auto spoil_calls = [](Item& item) {
    auto* calls = std::get_if<item::Calls>(&item);
    return calls != nullptr && calls->count > 1 && ++calls->chain != 0;
  };
  const std::map<std::string, std::function<bool(Item&)>> by_kind{
      {"memory", spoil_digest}, {"position", spoil_position}, {"data", spoil_calls}};
  for (const auto& spoiler : by_kind) {
    debug(altered(recorded, spoiler.second), [&](Session& session) {
      Timeline& timeline = session.timeline;
      std::optional<ThreadState> at_divergence;
      for (int round = 0; round < 2; ++round) {
        const Halt halt = must(timeline.go_to_end());
        REQUIRE(is<halt::Diverged>(halt));
        CHECK(std::get<halt::Diverged>(halt).divergence.kind == spoiler.first);
        CHECK((session.state() == at_divergence.value_or(session.state())));
        at_divergence = session.state();
        CHECK(is<halt::Stepped>(session.backwards(timeline.pid())));
      }
    });
  }
}

TEST_CASE("checkpoints keep to their budget, and none is left behind") {
  const Recorded recorded = record_guest("inside_rep_movsb");
  for (const std::uint64_t budget : {0UL, 24UL << 20}) {
    const auto drive = [&](Session& session) {
      session.run_to_end();
      const ThreadState at_end = session.state();
      while (!is<halt::StartOfHistory>(session.backwards())) {
        const Timeline::CheckpointUse use = session.timeline.checkpoint_use();
        CHECK((use.count == 1 || use.bytes <= budget));
      }
      session.run_to_end();
      CHECK((session.state() == at_end));
    };
    debug(recorded.log, drive, {.memory_budget = budget});
    CHECK(waitpid(-1, nullptr, WNOHANG | __WALL) == -1);
  }
}

TEST_CASE("an interruption while another process runs ends where its turn began") {
  const Recorded recorded = record_guest("slow_sharing_child");
  const GuestAddress word = printed_addresses(recorded).at(0);
  debug(recorded.log, [&](Session& session) {
    Timeline& timeline = session.timeline;
    for (const Event& event : events_of(recorded.log)) {
      if (event.name == "clone") session.go_to_event(event.number);
    }
    std::jthread user{[&] {
      std::this_thread::sleep_for(std::chrono::milliseconds{50});
      timeline.interrupt();
    }};
    const Halt halt = session.forwards();
    user.join();
    timeline.cancel_interrupt();
    CHECK((is<halt::Interrupted>(halt) || is<halt::EndOfHistory>(halt)));  // If the user was late.
    CHECK((session.run_to_end().ending == recorded.ending));
    CHECK(session.word_at(word) == 1);
  });
}

TEST_CASE("an excursion changes nothing, not even shared memory, and can be interrupted") {
  const Recorded recorded = record_guest("many_writers");
  const std::vector<GuestAddress> addresses = printed_addresses(recorded);
  const GuestAddress word = addresses.at(0), counter = addresses.at(1), in_loop = addresses.at(2);
  debug(recorded.log, [&](Session& session) {
    Timeline& timeline = session.timeline;
    timeline.add_breakpoint(in_loop);
    REQUIRE(is<halt::Breakpoint>(session.forwards()));
    timeline.remove_breakpoint(in_loop);
    const ThreadState before = session.state();
    CHECK(!timeline.write_memory(word, Bytes{9}));

    must(timeline.begin_excursion(timeline.pid()));
    must(timeline.write_memory(word, Bytes{9}));
    must(timeline.write_memory(counter, Bytes{1}));  // Now the loop never ends.
    std::jthread user{[&] {
      std::this_thread::sleep_for(std::chrono::milliseconds{20});
      timeline.interrupt();
    }};
    CHECK(is<halt::Interrupted>(session.forwards()));
    must(timeline.write_memory(in_loop, Bytes{0x0f, 0x0b}));  // ud2
    CHECK(is<halt::Signal>(session.forwards()));
    CHECK(session.word_at(word) == 9);
    must(timeline.end_excursion());

    CHECK((session.state() == before));
    CHECK(session.word_at(word) == 1);
    CHECK((session.run_to_end().ending == recorded.ending));
  });
}

}  // namespace
}  // namespace drec::test
