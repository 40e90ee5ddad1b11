#include "tests/timeline/session.h"

#include <cstring>
#include <sstream>

#include "tracer/control/supervisor_thread.h"

namespace drec::test {
namespace {

Halt faithful(Result<Halt> result) {
  Halt halt = must(std::move(result));
  if (const auto* diverged = std::get_if<halt::Diverged>(&halt)) {
    const Divergence& where = diverged->divergence;
    FAIL(fmt::format("diverged at event {}: recorded {}, replayed {}", where.event, where.recorded,
                     where.replayed));
  }
  return halt;
}

}  // namespace

Halt Session::forwards(std::optional<RecordedTid> step) {
  return faithful(timeline.resume(Direction::kForward, step));
}

Halt Session::backwards(std::optional<RecordedTid> step) {
  return faithful(timeline.resume(Direction::kBackward, step));
}

Halt Session::go_to_event(std::uint64_t event) { return faithful(timeline.go_to_event(event)); }

halt::EndOfHistory Session::run_to_end() {
  for (;;) {
    const Halt halt = forwards();
    if (const auto* end = std::get_if<halt::EndOfHistory>(&halt)) return *end;
  }
}

Registers Session::registers() { return must(timeline.registers(timeline.current_thread())); }

ThreadState Session::state() {
  return {registers(), must(timeline.extended_registers(timeline.current_thread())),
          must(timeline.digest())};
}

std::uint64_t Session::word_at(GuestAddress address) {
  std::uint64_t word = 0;
  const Bytes bytes = timeline.read_memory({address, sizeof word});
  REQUIRE(bytes.size() == sizeof word);
  std::memcpy(&word, bytes.data(), sizeof word);
  return word;
}

void debug(const std::filesystem::path& log, const std::function<void(Session&)>& drive,
           TimelineOptions options) {
  std::string output;
  options.on_output = [&](Channel channel, std::string_view bytes) {
    if (channel == Channel::kStdout) output += bytes;
  };
  std::exception_ptr failed;
  must(run_on_supervisor_thread<void>([&]() -> Result<> {
    const std::unique_ptr<Timeline> timeline = DREC_TRY(Timeline::open(log, options));
    try {
      Session session{*timeline, output};
      drive(session);
    } catch (...) {
      failed = std::current_exception();
    }
    return {};
  }));
  if (failed) std::rethrow_exception(failed);
}

std::vector<GuestAddress> printed_addresses(const Recorded& recorded) {
  std::istringstream line{recorded.output.substr(0, recorded.output.find('\n'))};
  std::vector<GuestAddress> addresses;
  for (std::uint64_t address = 0; line >> std::hex >> address;) addresses.emplace_back(address);
  return addresses;
}

}  // namespace drec::test
