#include "tracer/control/remote_memory.h"

#include <doctest/doctest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "tests/support/must.h"

namespace drec::test {
namespace {

TEST_CASE("writing to a process that was killed fails, and does not hang") {
  static int word = 0;
  const pid_t child = fork();
  REQUIRE(child >= 0);
  if (child == 0) _exit(pause());
  const RemoteMemory memory = must(RemoteMemory::open(LiveTid{child}));
  const GuestAddress address{reinterpret_cast<std::uint64_t>(&word)};
  CHECK(static_cast<bool>(memory.write(address, bytes_of(1))));
  kill(child, SIGKILL);
  REQUIRE(waitpid(child, nullptr, 0) == child);
  CHECK_FALSE(static_cast<bool>(memory.write(address, bytes_of(2))));
}

}  // namespace
}  // namespace drec::test
