// An ioctl that the table does not know. Its number may encode no size or a wrong one, and its
// argument may hold pointers, so what it wrote is found by comparing memory.
#include <sys/syscall.h>

#include <algorithm>

#include "base/error.h"
#include "syscalls/describe.h"
#include "tracer/record/calls/plans.h"

namespace drec {
namespace {

// Comparing this much takes about 50 ms a call.
constexpr std::uint64_t kMostCompared = std::uint64_t{64} << 20;
// An ioctl's number has 14 bits for the size of its argument.
constexpr std::uint64_t kLargestArgument = 1 << 14;

// These come before any driver has seen the request.
bool was_rejected(std::int64_t result) { return result == -ENOTTY || result == -EBADF; }

Result<std::vector<PageHash>> hash_pages(const AddressSpace& space) {
  std::vector<PageHash> pages;
  DREC_TRY(for_each_page_hash(space.view(), [&](const PageHash& page) { pages.push_back(page); }));
  return pages;
}

Result<> log_changed_pages(AddressSpace& space, const std::vector<PageHash>& before) {
  const std::vector<PageHash> after = DREC_TRY(hash_pages(space));
  std::vector<PageHash> changed;
  std::set_symmetric_difference(
      before.begin(), before.end(), after.begin(), after.end(), std::back_inserter(changed),
      [](const PageHash& a, const PageHash& b) {
        return std::tie(a.address, a.low, a.high) < std::tie(b.address, b.low, b.high);
      });
  GuestAddress logged;
  for (const PageHash& page : changed) {
    if (std::exchange(logged, page.address) != page.address) space.log_memory({logged, kPageSize});
  }
  return {};
}

Result<CallPlan> compare_all_memory(StoppedGuest& guest) {
  // Whole pages will be logged. The digest proves first that they hide no earlier difference.
  DREC_TRY(guest.space.log_digest(guest.stopped));
  std::vector<PageHash> pages = DREC_TRY(hash_pages(guest.space));
  return CallPlan{
      .conclude = [before = std::move(pages)](StoppedGuest& after, std::int64_t result) {
        return was_rejected(result) ? Result<>{} : log_changed_pages(after.space, before);
      }};
}

void log_changed_bytes(AddressSpace& space, GuestAddress start, const Bytes& before) {
  const Bytes after = space.memory.read_some({start, before.size()});
  for (std::size_t first = 0; first < after.size(); ++first) {
    std::size_t end = first;
    while (end < after.size() && after[end] != before[end]) ++end;
    if (end > first)
      space.log(item::WriteMemory{start + first, {&after[first], after.data() + end}});
    first = end;
  }
}

CallPlan compare_argument(StoppedGuest& guest, const Call& call) {
  const GuestAddress argument{call.args[call.number == SYS_semctl ? 3 : 2]};
  Bytes bytes = guest.space.memory.read_some({argument, kLargestArgument});
  return {.conclude = [=, before = std::move(bytes)](StoppedGuest& after, std::int64_t result) {
    if (was_rejected(result) || before.empty()) return Result<>{};
    log_changed_bytes(after.space, argument, before);
    after.recorder.warnings.add(
        fmt::format("drec does not know what {} writes, and the guest has too much memory to "
                    "compare; the replay "
                    "diverges if the call wrote anywhere but to its argument",
                    describe_request(call)));
    return Result<>{};
  }};
}

}  // namespace

Result<CallPlan> plan_opaque_ioctl(StoppedGuest& guest, const Call& call) {
  if (DREC_TRY(resident_bytes(guest.task.tid)) > kMostCompared)
    return compare_argument(guest, call);
  return compare_all_memory(guest);
}

}  // namespace drec
