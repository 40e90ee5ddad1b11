#include "tracer/control/write_tracking.h"

#include <doctest/doctest.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <filesystem>
#include <set>

#include "base/kernel_features.h"
#include "hashcheck/running_digest.h"
#include "replayer/host_process.h"
#include "tests/support/must.h"

namespace drec::test {
namespace {

std::set<std::filesystem::path> descriptors_of(LiveTid task) {
  return {std::filesystem::directory_iterator{proc_path(task, "fd")}, {}};
}

TEST_CASE("write tracking starts without a trace in the guest") {
  HostProcess host = must(HostProcess::start());
  const auto descriptors = descriptors_of(host.tid());
  const Registers registers = must(host.task().registers());
  std::optional<WriteTracker> tracker = must(start_write_tracking(host.task()));
  CHECK(descriptors_of(host.tid()) == descriptors);
  CHECK((must(host.task().registers()) == registers));
  if (!may_use(KernelFeature::kPagemapScan) || !may_use(KernelFeature::kWriteTracking)) {
    CHECK_FALSE(tracker.has_value());
  }
  if (!tracker) {
    MESSAGE("skipped the rest: this system cannot track writes");
    return;
  }

  RunningDigest digest;
  digest.track_writes(std::move(*tracker));
  const AddressSpaceView space{host.tid(), host.memory(), kRuntimeArea};
  CHECK(must(digest.update(space)).empty());
  const item::MapMemory map{{GuestAddress{0x100000}, 4 * kPageSize}, PROT_READ | PROT_WRITE};
  must(host.map(map));
  digest.follow(map);
  for (const int value : {1, 2}) {
    must(host.write(map.range.start, bytes_of(value)));
    const std::vector<item::Position::Page> changed = must(digest.update(space));
    REQUIRE(changed.size() == 1);
    CHECK(changed.front().address == map.range.start);
  }
  CHECK(digest.tracks_writes());
}

TEST_CASE("a guest that has no descriptor to spare goes without write tracking") {
  HostProcess host = must(HostProcess::start());
  const rlimit none{0, 0};
  REQUIRE(prlimit(raw(host.tid()), RLIMIT_NOFILE, &none, nullptr) == 0);
  CHECK_FALSE(must(start_write_tracking(host.task())).has_value());
}

}  // namespace
}  // namespace drec::test
