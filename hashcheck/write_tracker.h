// Learning from the kernel which pages of an address space were written.
#pragma once

#include <optional>

#include "base/address.h"
#include "base/descriptor.h"
#include "base/ids.h"
#include "base/process_maps.h"
#include "hashcheck/page_runs.h"
#include "hashcheck/page_set.h"

namespace drec {

// A userfaultfd in asynchronous write-protect mode (Linux 6.7). Whoever writes to a protected page,
// the guest, the kernel or a tracer, the kernel just lifts the protection. Destroying the tracker
// ends all that. What returns false has failed, perhaps halfway.
class WriteTracker {
 public:
  // Takes over a new userfaultfd that `task` made. Nothing if the kernel cannot track writes.
  static std::optional<WriteTracker> adopt(Descriptor userfaultfd, LiveTid task);

  // Private anonymous memory alone: other pages also change with their file.
  static bool can_watch(const MapsEntry& mapping);

  // Lasts until the pages are unmapped or moved. A forked copy of them is not watched.
  [[nodiscard]] bool watch(Range pages) const;

  // From now on every page that exists in this watched range counts as written.
  [[nodiscard]] bool mark_written(Range pages) const;

  // To be told of pages that may have ceased to exist, before the next take_written().
  void forget(Range pages);

  struct Written {
    PageRuns pages;
    PageRuns with_data;  // Those of them that may hold anything but zeros.
  };

  // Appends the pages of this watched range that were written since the last call, and protects
  // them again. A page that was dropped need not be among them.
  [[nodiscard]] bool take_written(Range pages, Written& written);

  // For a watched range of a private file mapping. Finds the pages that the task has a copy of,
  // which no longer changes with the file, and has not written since the last call. Protects the
  // others.
  std::optional<PageRuns> take_unwritten_copies(Range pages) const;

 private:
  WriteTracker(Descriptor userfaultfd, Descriptor pagemap);

  bool take_from_resident(Range pages, Written& written) const;
  bool take_from_sparse(Range pages, Written& written);

  Descriptor userfaultfd_;
  Descriptor pagemap_;
  bool has_quick_scan_;
  PageSet resident_;   // Seen in the page tables, be it as swapped out or as the zero page.
  PageSet long_runs_;  // The part of it that is worth a scan of its own.
};

}  // namespace drec
