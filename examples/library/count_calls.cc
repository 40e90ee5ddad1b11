// Records a command, proves that the log replays, and counts the system calls in it.
#include <drec/drec.h>

#include <cstdint>
#include <iomanip>
#include <iostream>
#include <map>
#include <string>

namespace {

int fail(const std::string& message) {
  std::cerr << "count_calls: " << message << '\n';
  return 1;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 3) return fail("usage: count_calls LOG COMMAND [ARG...]");

  const auto recording = drec::record({.command = {argv + 2, argv + argc}, .log = argv[1]});
  if (!recording) return fail(recording.error().message);
  std::cout << "exit status " << recording->ending.exit_status() << '\n';

  const auto replay = drec::verify(recording->log);
  if (!replay) return fail(replay.error().message);
  if (replay->divergence) {
    return fail("diverged at event " + std::to_string(replay->divergence->event));
  }
  if (replay->verdict == drec::Verdict::kTruncated) return fail(replay->truncation);
  std::cout << "faithful over " << replay->events << " events\n";

  std::map<std::string, std::uint64_t> calls;
  const auto read = drec::read_events(recording->log, {}, [&](const drec::Event& event) {
    if (event.kind == drec::EventKind::kSyscall) ++calls[event.name];
    return true;
  });
  if (!read) return fail(read.error().message);
  for (const auto& [name, count] : calls) std::cout << std::setw(8) << count << ' ' << name << '\n';
  return 0;
} catch (const std::exception& error) {
  return fail(error.what());
}
