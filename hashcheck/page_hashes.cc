#include "hashcheck/page_hashes.h"

#include <xxhash.h>

// Where the library has it, this redirects XXH3 to the widest vectors of the CPU it runs on.
#if defined(__x86_64__) && __has_include(<xxh_x86dispatch.h>)
#include <xxh_x86dispatch.h>
#endif

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>
#include <sstream>

#include "base/error.h"
#include "base/process_maps.h"
#include "hashcheck/existing_pages.h"

namespace drec {
namespace {

constexpr std::array<std::uint8_t, kPageSize> kZeroPage{};

class PageHasher {
 public:
  PageHasher(const MemoryReader& memory, const std::function<void(const PageHash&)>& visit)
      : memory_(memory), visit_(visit) {}

  void hash(Range pages, bool may_pass_end_of_file) {
    while (!pages.empty()) {
      const std::size_t wanted = std::min(pages.size, buffer_->bytes.size());
      const std::size_t count = memory_.read_some(pages.start, {buffer_->bytes.data(), wanted});
      std::size_t done = 0;
      for (; done + kPageSize <= count; done += kPageSize) {
        hash_page(pages.start + done, &buffer_->bytes[done]);
      }
      if (done < wanted) {
        if (may_pass_end_of_file) return;
        done += kPageSize;
      }
      pages = Range::between(pages.start + done, pages.end());
    }
  }

 private:
  // Small enough that the bytes are still in the cache when they are hashed.
  struct alignas(64) Buffer {
    std::array<std::uint8_t, 32 * kPageSize> bytes;
  };

  void hash_page(GuestAddress address, const std::uint8_t* bytes) const {
    if (std::memcmp(bytes, kZeroPage.data(), kPageSize) == 0) return;
    const XXH128_hash_t hash = XXH3_128bits_withSeed(bytes, kPageSize, address.value());
    visit_({address, hash.low64, hash.high64});
  }

  const MemoryReader& memory_;
  const std::function<void(const PageHash&)>& visit_;
  std::unique_ptr<Buffer> buffer_ = std::make_unique_for_overwrite<Buffer>();
};

}  // namespace

Result<> for_each_page_hash(const AddressSpaceView& space,
                            const std::function<void(const PageHash&)>& visit) {
  const std::vector<MapsEntry> maps = DREC_TRY(read_maps(space.task));
  return for_each_page_hash(space, DREC_TRY(find_existing_pages(space, maps, maps)), visit);
}

Result<> for_each_page_hash(const AddressSpaceView& space, std::span<const ExistingPages> pages,
                            const std::function<void(const PageHash&)>& visit) {
  const Range excluded = space.excluded;
  PageHasher hasher{space.memory, visit};
  for (const ExistingPages& mapping : pages) {
    for (const Range run : mapping.runs) {
      if (run.overlaps(excluded)) {
        hasher.hash(Range::between(run.start, excluded.start), mapping.may_pass_end_of_file);
        hasher.hash(Range::between(excluded.end(), run.end()), mapping.may_pass_end_of_file);
      } else {
        hasher.hash(run, mapping.may_pass_end_of_file);
      }
    }
  }
  // SIGKILL ends even a stopped task, whose memory would then have passed for zeros.
  DREC_TRY(resident_bytes(space.task));
  return {};
}

Result<std::uint64_t> resident_bytes(LiveTid task) {
  std::istringstream fields{DREC_TRY(read_whole_file(proc_path(task, "statm")))};
  std::uint64_t mapped_pages = 0;
  std::uint64_t resident_pages = 0;
  fields >> mapped_pages >> resident_pages;
  if (mapped_pages == 0) return system_failure("read the guest's memory", ESRCH);
  return resident_pages * kPageSize;
}

}  // namespace drec
