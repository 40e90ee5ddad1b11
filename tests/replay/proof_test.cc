// The proof has teeth, and says where it bit.
#include <doctest/doctest.h>

#include <algorithm>

#include "logformat/decoded_call.h"
#include "tests/replay/altered_log.h"
#include "tests/support/must.h"

namespace drec::test {
namespace {

using namespace std::chrono_literals;

std::string name_of_event(const std::filesystem::path& log, std::uint64_t number) {
  std::string name;
  must(read_events(log, {number, number}, [&](const Event& event) {
    name = event.name;
    return true;
  }));
  return name;
}

bool passes_through(const Divergence& divergence, const std::string& function) {
  return std::any_of(divergence.stack.begin(), divergence.stack.end(),
                     [&](const StackFrame& frame) {
                       return frame.function == function && frame.line.has_value();
                     });
}

TEST_CASE("a divergence in output names the values, its stack and its cause, and prints nothing") {
  const Recorded recorded = record_guest("rdrand_printed");
  const Divergence divergence = divergence_of(recorded.log);
  // A number with a leading zero takes printf another way, which shows in an earlier call.
  CHECK((divergence.kind == "data" || divergence.kind == "arguments"));
  CHECK(divergence.recorded != divergence.replayed);
  CHECK(divergence.likely_cause.value_or("").starts_with("rdrand in generated code"));
  CHECK(divergence.stack.back().function == "_start");
  CHECK(replay_log(recorded.log).output.empty());
}

TEST_CASE("a divergence in a hot call is found at that very call") {
  const Recorded recorded = record_guest("rdrand_picks_syscall");
  const Divergence divergence = divergence_of(recorded.log);
  CHECK(divergence.kind == "event");
  CHECK(divergence.recorded.starts_with(name_of_event(recorded.log, divergence.event)));
  CHECK(divergence.replayed ==
        (divergence.recorded.starts_with("getpid") ? "getuid()" : "getpid()"));
  CHECK(passes_through(divergence, "main"));
}

TEST_CASE("a difference in memory is found at the exit, and along the way if there is none") {
  CHECK(divergence_of(record_guest("rdrand_hidden_in_heap").log).kind == "memory");

  const Recorded recorded = record_guest("hidden_without_exit", {.timeout = 1500ms});
  const Divergence divergence = divergence_of(recorded.log);
  CHECK(divergence.kind == "memory");
  CHECK(divergence.likely_cause.value_or("").starts_with("rdrand in hidden_without_exit+0x"));
}

TEST_CASE("a replay that diverges into an endless loop is stopped") {
  const Recorded recorded = record_guest("spins_at_time_zero");
  const auto time_zero = [](Item& item) {
    auto* counter = std::get_if<item::Instruction>(&item);
    return counter != nullptr && (counter->eax = counter->edx = 0, true);
  };
  const Divergence divergence = divergence_of(altered(recorded, time_zero));
  CHECK(divergence.replayed.starts_with("no event"));
  CHECK(divergence.stack.front().function == "_start");
}

TEST_CASE("one wrong bit in what a log gives the guest does not go unnoticed") {
  const Recorded recorded = record_guest("static_glibc");
  CHECK(replay_log(altered(recorded, [](Item&) { return true; })).result.verdict ==
        Verdict::kFaithful);

  const auto in_a_hot_call = [](Item& item) {
    auto* calls = std::get_if<item::Calls>(&item);
    if (calls == nullptr || calls->count < 100) return false;
    RecordReader reader{calls->records.data(), calls->records.data() + calls->records.size()};
    DecodedCall call;
    for (int i = 0; i < 50; ++i) REQUIRE(decode_call(reader, call));
    const Piece& written = call.writes.at(0);
    calls->records[written.bytes - calls->records.data() + written.range.size - 8] ^= 1;
    return true;
  };
  const std::filesystem::path log = altered(recorded, in_a_hot_call);
  CHECK(divergence_of(log, true).event == divergence_of(log, false).event);

  // Only the chain can tell this one: every record is as it was.
  const auto in_a_chain = [](Item& item) {
    auto* calls = std::get_if<item::Calls>(&item);
    return calls != nullptr && calls->count > 100 && (calls->chain ^= 1, true);
  };
  CHECK(divergence_of(altered(recorded, in_a_chain)).kind == "data");
}

TEST_CASE("output that a forged record claims beyond the guest's memory takes no time") {
  const Recorded recorded = record_guest("static_glibc");
  const auto add_endless_output = [](Item& item) {
    auto* calls = std::get_if<item::Calls>(&item);
    if (calls == nullptr || calls->count != 1) return false;
    Bytes& record = calls->records;
    RecordReader reader{record.data(), record.data() + record.size()};
    std::array<std::uint8_t, packed::kMaxPieceHead> piece{};
    std::uint8_t* end = packed::put_piece(piece.data(), reader.head(), PieceKind::kStdout,
                                          {GuestAddress{std::uint64_t{1} << 62}, INT64_MAX});
    record.insert(record.begin() + (reader.position() - record.data()), piece.data(), end);
    return true;
  };
  CHECK(replay_log(altered(recorded, add_endless_output)).output == recorded.output);
}

}  // namespace
}  // namespace drec::test
