#include "hashcheck/write_tracker.h"

#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <sys/ioctl.h>
#include <sys/utsname.h>

#include <cstring>
#include <utility>

#include "base/kernel_features.h"
#include "hashcheck/pagemap_scan.h"

namespace drec {
namespace {

// UFFD_FEATURE_WP_UNPOPULATED and UFFD_FEATURE_WP_ASYNC, which older headers lack.
constexpr std::uint64_t kProtectsUnpopulated = 1 << 13;
constexpr std::uint64_t kProtectsAsynchronously = 1 << 15;

// From here on the quick scan saves more than a further request costs.
constexpr std::uint64_t kLongRun = 256 * kPageSize;

// Before Linux 6.9 it tests the wrong bit of a page that is swapped out, and so misses writes.
bool quick_scan_is_sound() {
  utsname system{};
  return uname(&system) == 0 && strverscmp(system.release, "6.9") >= 0;
}

}  // namespace

WriteTracker::WriteTracker(Descriptor userfaultfd, Descriptor pagemap)
    : userfaultfd_(std::move(userfaultfd)),
      pagemap_(std::move(pagemap)),
      has_quick_scan_(may_use(KernelFeature::kQuickScan) && quick_scan_is_sound()) {}

std::optional<WriteTracker> WriteTracker::adopt(Descriptor userfaultfd, LiveTid task) {
  constexpr std::uint64_t kFeatures = kProtectsUnpopulated | kProtectsAsynchronously;
  uffdio_api handshake{.api = UFFD_API, .features = kFeatures, .ioctls = 0};
  if (ioctl(userfaultfd.get(), UFFDIO_API, &handshake) != 0) return std::nullopt;
  if ((handshake.features & kFeatures) != kFeatures) return std::nullopt;
  Result<Descriptor> pagemap = Descriptor::open(proc_path(task, "pagemap"), O_RDONLY);
  if (!pagemap) return std::nullopt;
  return WriteTracker{std::move(userfaultfd), *std::move(pagemap)};
}

bool WriteTracker::can_watch(const MapsEntry& mapping) {
  // By name, since the kernel's own mappings, such as [vdso], have no inode either.
  const std::string& name = mapping.name;
  return !mapping.shared && (name.empty() || name == "[heap]" || name == "[stack]" ||
                             name.starts_with("[anon:") || name == "/dev/zero");
}

bool WriteTracker::watch(Range pages) const {
  uffdio_register request{
      .range = {pages.start.value(), pages.size}, .mode = UFFDIO_REGISTER_MODE_WP, .ioctls = 0};
  return ioctl(userfaultfd_.get(), UFFDIO_REGISTER, &request) == 0;
}

bool WriteTracker::mark_written(Range pages) const {
  uffdio_writeprotect request{.range = {pages.start.value(), pages.size}, .mode = 0};
  return ioctl(userfaultfd_.get(), UFFDIO_WRITEPROTECT, &request) == 0;
}

void WriteTracker::forget(Range pages) {
  resident_.remove(pages);
  long_runs_.remove(pages);
}

bool WriteTracker::take_written(Range pages, Written& written) {
  GuestAddress from = pages.start;
  for (const Range run : long_runs_.runs_within(pages)) {
    if (run.size < kLongRun) continue;
    if (!take_from_sparse(Range::between(from, run.start), written)) return false;
    if (!take_from_resident(run, written)) return false;
    from = run.end();
  }
  return take_from_sparse(Range::between(from, pages.end()), written);
}

std::optional<PageRuns> WriteTracker::take_unwritten_copies(Range pages) const {
  constexpr std::uint64_t kNeither = PageQuery::kFile | PageQuery::kWritten;
  constexpr PageQuery kFind{.inverted = kNeither, .all_of = kNeither | PageQuery::kPresent};
  constexpr PageQuery kProtect{.protect = true,
                               .all_of = PageQuery::kWritten | PageQuery::kPresent};
  PageRuns copies;
  if (!scan_pagemap(pagemap_, pages, kFind, [&](Range run, auto) { append_run(copies, run); }) ||
      !scan_pagemap(pagemap_, pages, kProtect, [](Range, auto) {})) {
    return std::nullopt;
  }
  return copies;
}

// The kernel has a quick scan for exactly this query. But it takes empty entries for written, and
// protects them with markers that pass for swapped pages ever after.
bool WriteTracker::take_from_resident(Range pages, Written& written) const {
  constexpr PageQuery kQuery{
      .protect = true, .all_of = PageQuery::kWritten, .returned = PageQuery::kWritten};
  return scan_pagemap(pagemap_, pages, kQuery, [&](Range run, std::uint64_t) {
    append_run(written.pages, run);
    append_run(written.with_data, run);
  });
}

// The zero page counts too: the kernel may put it in place of a page that the guest has cleared.
bool WriteTracker::take_from_sparse(Range pages, Written& written) {
  constexpr PageQuery kQuery{.protect = true,
                             .all_of = PageQuery::kWritten,
                             .any_of = PageQuery::kPresent | PageQuery::kSwapped,
                             .returned = PageQuery::kZeroPage};
  return scan_pagemap(pagemap_, pages, kQuery, [&](Range run, std::uint64_t categories) {
    append_run(written.pages, run);
    if ((categories & PageQuery::kZeroPage) == 0) append_run(written.with_data, run);
    if (!has_quick_scan_) return;
    if (const Range whole = resident_.add(run); whole.size >= kLongRun) long_runs_.add(whole);
  });
}

}  // namespace drec
