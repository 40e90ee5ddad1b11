// A timeline for a test to drive.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "replayer/timeline/timeline.h"
#include "tests/replay/guest_run.h"
#include "tests/support/must.h"

namespace drec::test {

struct ThreadState {
  Registers general;
  ExtendedRegisters extended;
  Timeline::Digest digest;
  bool operator==(const ThreadState&) const = default;
};

template <typename Kind>
bool is(const Halt& halt) {
  return std::holds_alternative<Kind>(halt);
}

struct Session {
  // Each fails the test at a divergence.
  Halt forwards(std::optional<RecordedTid> step = std::nullopt);
  Halt backwards(std::optional<RecordedTid> step = std::nullopt);
  Halt go_to_event(std::uint64_t event);
  // Past every other halt.
  halt::EndOfHistory run_to_end();

  // Of the current thread.
  Registers registers();
  ThreadState state();
  std::uint64_t word_at(GuestAddress address);

  Timeline& timeline;
  std::string& output;
};

// On a thread of its own, as a timeline needs.
void debug(const std::filesystem::path& log, const std::function<void(Session&)>& drive,
           TimelineOptions options = {});

// Those that the guest printed in its first line.
std::vector<GuestAddress> printed_addresses(const Recorded& recorded);

}  // namespace drec::test
