// The hash of each page that the memory digest covers.
#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "base/address.h"
#include "base/descriptor.h"
#include "base/ids.h"
#include "base/memory_reader.h"
#include "drec/result.h"

namespace drec {

// XXH3-128 of the page's bytes, seeded with its address. This is part of the log format.
struct PageHash {
  GuestAddress address;
  std::uint64_t low = 0, high = 0;

  bool operator==(const PageHash&) const = default;
};

struct AddressSpaceView {
  LiveTid task;  // Stopped.
  // What it cannot read counts as zeros, so it should also read pages that are write-only.
  const MemoryReader& memory;
  Range excluded{};  // drec's own pages.
  // The file mapped there if the caller holds it open, else nullptr. May be empty.
  std::function<const Descriptor*(GuestAddress)> file_at{};
};

// Reading a hole in shared memory allocates it, and only a descriptor tells where the holes are.
// So beyond this offset in anonymous, System V or memfd shared memory for which `file_at` has none,
// only the pages in the task's page tables are seen. That misses a page which the task has not
// touched since it forked, since MADV_DONTNEED, or since the page was swapped out.
inline constexpr std::uint64_t kSharedBytesAlwaysRead = std::uint64_t{64} << 20;

// Visits the writable pages that are not all zero, in order of address.
Result<> for_each_page_hash(const AddressSpaceView& space,
                            const std::function<void(const PageHash&)>& visit);

// The same for these pages alone, in their order.
struct ExistingPages;
Result<> for_each_page_hash(const AddressSpaceView& space, std::span<const ExistingPages> pages,
                            const std::function<void(const PageHash&)>& visit);

// A cheap estimate of what a digest would read.
Result<std::uint64_t> resident_bytes(LiveTid task);

}  // namespace drec
