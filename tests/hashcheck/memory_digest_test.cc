#include "hashcheck/memory_digest.h"

#include <rapidcheck.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <xxhash.h>

#include <algorithm>
#include <cstdlib>
#include <map>

#include "tests/hashcheck/arena.h"
#include "tests/hashcheck/stopped_child.h"

namespace drec::test {
namespace {

constexpr std::uint64_t kMiB = std::uint64_t{1} << 20;
constexpr std::uint64_t kGiB = std::uint64_t{1} << 30;
constexpr int kAnonymous = MAP_PRIVATE | MAP_ANONYMOUS;

// The bytes that are not zero, by offset in the arena.
using Contents = std::map<std::uint64_t, std::uint8_t>;

std::uint8_t* at(std::uint64_t offset) {
  return reinterpret_cast<std::uint8_t*>(kArena.start.value() + offset);
}

// These run in the child, which fails the test by not stopping.
void expect(bool succeeded) {
  if (!succeeded) _exit(1);
}

void map(std::uint64_t offset, std::uint64_t size, int flags, int file = -1,
         std::uint64_t file_offset = 0) {
  expect(mmap(at(offset), size, PROT_READ | PROT_WRITE, flags | MAP_FIXED | MAP_NORESERVE, file,
              file_offset) == at(offset));
}

void store(const Contents& contents) {
  for (const auto& [offset, byte] : contents) *at(offset) = byte;
}

void load(std::uint64_t offset) { (void)*static_cast<volatile std::uint8_t*>(at(offset)); }

PageHash hash_of(GuestAddress address, const Bytes& page) {
  const XXH128_hash_t hash = XXH3_128bits_withSeed(page.data(), page.size(), address.value());
  return {address, hash.low64, hash.high64};
}

std::vector<PageHash> hashes_of(const Contents& contents) {
  std::map<GuestAddress, Bytes> pages;
  for (const auto& [offset, byte] : contents) {
    if (byte == 0) continue;
    Bytes& page = pages.try_emplace((kArena.start + offset).page_start(), kPageSize).first->second;
    page[offset % kPageSize] = byte;
  }
  std::vector<PageHash> hashes;
  hashes.reserve(pages.size());
  for (const auto& [address, page] : pages) hashes.push_back(hash_of(address, page));
  return hashes;
}

// The definition, with no shortcut: every page of every writable mapping.
std::vector<PageHash> hash_every_page(const StoppedChild& child) {
  std::vector<PageHash> hashes;
  const Bytes zeros(kPageSize);
  Bytes page(kPageSize);
  for (const MapsEntry& mapping : must(read_maps(child.task()))) {
    if ((mapping.protection & PROT_WRITE) == 0) continue;
    for (GuestAddress address = mapping.range.start; address < mapping.range.end();
         address = address + kPageSize) {
      if (child.read_some(address, page) == kPageSize && page != zeros) {
        hashes.push_back(hash_of(address, page));
      }
    }
  }
  return hashes;
}

// With and without PAGEMAP_SCAN, which must agree.
std::vector<PageHash> page_hashes(const AddressSpaceView& space) {
  const auto collect = [&] {
    std::vector<PageHash> hashes;
    must(for_each_page_hash(space, [&](const PageHash& page) { hashes.push_back(page); }));
    return hashes;
  };
  setenv("DREC_DISABLE", "pagemap-scan", 1);
  std::vector<PageHash> searched = collect();
  unsetenv("DREC_DISABLE");
  CHECK(collect() == searched);
  return searched;
}

std::vector<PageHash> arena_hashes(const AddressSpaceView& space) {
  std::vector<PageHash> hashes = page_hashes(space);
  std::erase_if(hashes, [](const PageHash& page) { return !kArena.contains(page.address); });
  return hashes;
}

AddressSpaceView view_of(const StoppedChild& child, const Descriptor* arena_file = nullptr) {
  return {child.task(), child, {}, [=](GuestAddress address) {
            return kArena.contains(address) ? arena_file : nullptr;
          }};
}

// A position-independent program has all its own memory above the arena.
AddressSpaceView arena_alone(const StoppedChild& child) {
  return {child.task(), child, Range::between(kArena.end(), GuestAddress{128 * kTiB})};
}

Descriptor file_with(std::uint64_t size, const Contents& contents) {
  Descriptor file = must(Descriptor::create_in_memory("digest test"));
  must(file.resize(size));
  for (const auto& [offset, byte] : contents) must(file.write_at(offset, bytes_of(byte)));
  return file;
}

Contents every_other_page(std::uint64_t count) {
  Contents contents;
  for (std::uint64_t i = 0; i < count; ++i) contents[(2 * i + 1) * kPageSize] = 1;
  return contents;
}

StoppedChild child_with(const Contents& contents) {
  return StoppedChild{[&] {
    map(0, 64 * kMiB, kAnonymous);
    store(contents);
  }};
}

Range arena_pages(std::uint64_t first, std::uint64_t count) {
  return {kArena.start + first * kPageSize, count * kPageSize};
}

TEST_CASE("the digest is the 128-bit sum of the page hashes, and its spans divide them") {
  for (const std::uint64_t pages : {0, 1, 256, 257, 512, 513, 3000}) {
    CAPTURE(pages);
    const Contents contents = every_other_page(pages);
    const StoppedChild child = child_with(contents);
    const item::Digest digest = must(take_digest(arena_alone(child)));

    __uint128_t total = 0;
    std::vector<item::Digest::Span> spans = digest.spans;
    for (const PageHash& page : hashes_of(contents)) {
      total += __uint128_t{page.high} << 64 | page.low;
      auto next = std::ranges::upper_bound(spans, page.address, {}, &item::Digest::Span::start);
      REQUIRE(next != spans.begin());
      std::prev(next)->sum -= static_cast<std::uint32_t>(page.low);
    }
    CHECK(digest.low == static_cast<std::uint64_t>(total));
    CHECK(digest.high == static_cast<std::uint64_t>(total >> 64));
    CHECK(std::ranges::all_of(spans, [](const auto& span) { return span.sum == 0; }));
    CHECK(spans.size() <= kMaxDigestSpans);
    CHECK(spans.size() >= (pages <= kMaxDigestSpans ? pages : kMaxDigestSpans / 2));
    CHECK_FALSE(must(check_digest(arena_alone(child), digest)));
  }
}

TEST_CASE("a mismatch names the pages that differ") {
  const StoppedChild child = child_with(every_other_page(10));
  item::Digest recorded = must(take_digest(arena_alone(child)));
  Range expected;
  SUBCASE("a changed page") {
    child.write(kArena.start + 5 * kPageSize + 4095, 9);
    child.write(kArena.start + 9 * kPageSize, 9);
    expected = arena_pages(5, 1);
  }
  SUBCASE("a page that became zero") {
    child.write(kArena.start + 7 * kPageSize, 0);
    expected = arena_pages(7, 1);
  }
  SUBCASE("a new page below the first span") {
    child.write(kArena.start, 9);
    expected = arena_pages(0, 2);
  }
  SUBCASE("a new page above the last span") {
    child.write(kArena.start + 30 * kPageSize, 9);
    expected = arena_pages(19, 12);
  }
  SUBCASE("the total alone") { ++recorded.high; }
  SUBCASE("a digest without spans") { recorded = {}; }

  const std::optional<DigestMismatch> mismatch = must(check_digest(arena_alone(child), recorded));
  REQUIRE(mismatch);
  const item::Digest replayed = must(take_digest(arena_alone(child)));
  CHECK(mismatch->range == expected);
  CHECK(mismatch->low == replayed.low);
  CHECK(mismatch->high == replayed.high);
}

TEST_CASE("excluded and read-only pages are left out, and write-only pages are not") {
  const StoppedChild child{[] {
    map(0, 5 * kPageSize, kAnonymous);
    for (int page = 0; page < 5; ++page) *at(page * kPageSize) = 1;
    expect(mprotect(at(3 * kPageSize), kPageSize, PROT_READ) == 0);
    expect(mprotect(at(4 * kPageSize), kPageSize, PROT_WRITE) == 0);
  }};
  CHECK(arena_hashes({child.task(), child, arena_pages(1, 1)}) ==
        hashes_of({{0, 1}, {2 * kPageSize, 1}, {4 * kPageSize, 1}}));
}

TEST_CASE("huge pages hash as small ones do") {
  const Contents contents{{5, 1}, {3 * kMiB, 2}, {kGiB - 1, 3}};
  const StoppedChild child{[&] {
    map(0, kGiB, kAnonymous);
    madvise(at(0), kGiB, MADV_HUGEPAGE);
    load(8 * kMiB);
    store(contents);
  }};
  CHECK(arena_hashes(view_of(child)) == hashes_of(contents));
}

TEST_CASE("the zero page does not end the search of a huge mapping early") {
  const Contents contents{{3 * kGiB + 77, 1}};
  const StoppedChild child{[&] {
    map(0, 8 * kGiB, kAnonymous);
    for (int page = 0; page < 8; ++page) load(page * kPageSize);
    store(contents);
  }};
  CHECK(arena_hashes(view_of(child)) == hashes_of(contents));
}

TEST_CASE("pages shared with the parent are found in a huge mapping") {
  const Contents inherited{{0, 1}, {kGiB, 2}};
  map(0, 4 * kGiB, kAnonymous);
  store(inherited);
  const StoppedChild child{[] { *at(kPageSize) = 3; }};
  CHECK(arena_hashes(view_of(child)) == hashes_of({{0, 1}, {kPageSize, 3}, {kGiB, 2}}));
  munmap(at(0), 4 * kGiB);
}

TEST_CASE("a private mapping of /dev/zero is not read in full") {
  const StoppedChild child{[] {
    map(0, kTiB, MAP_PRIVATE, open("/dev/zero", O_RDWR));
    *at(kMiB) = 1;
  }};
  CHECK(arena_hashes(view_of(child)) == hashes_of({{kMiB, 1}}));
}

TEST_CASE("the holes of a sparse file stay holes, and its position stays") {
  for (const int sharing : {MAP_SHARED, MAP_PRIVATE}) {
    CAPTURE(sharing);
    const Descriptor file = file_with(2 * kTiB, {{0, 1}, {kMiB + 9, 2}, {kTiB + kMiB, 3}});
    REQUIRE(lseek(file.get(), 42, SEEK_SET) == 42);
    const StoppedChild child{[&] {
      map(0, 3 * kTiB, sharing, file.get(), kMiB);
      *at(2 * kMiB) = 4;
      // Leaves a private copy with a hole behind it.
      if (sharing == MAP_PRIVATE) {
        expect(fallocate(file.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 3 * kMiB,
                         kPageSize) == 0);
      }
    }};
    CHECK(arena_hashes(view_of(child, &file)) == hashes_of({{9, 2}, {2 * kMiB, 4}, {kTiB, 3}}));
    struct stat status {};
    REQUIRE(fstat(file.get(), &status) == 0);
    CHECK(status.st_blocks * 512 <= 8 * kMiB);
    CHECK(lseek(file.get(), 0, SEEK_CUR) == 42);
  }
}

TEST_CASE("reading stops at the end of a file that the caller does not hold") {
  const Contents contents{{1, 1}, {kPageSize + 99, 2}};
  const Descriptor file = file_with(kPageSize + 100, contents);
  const StoppedChild child{[&] { map(0, kGiB, MAP_PRIVATE, file.get()); }};
  CHECK(page_hashes(arena_alone(child)) == hashes_of(contents));
  CHECK(child.reads() == 2);  // One each way.
}

TEST_CASE("shared memory without a descriptor hashes as a file with the same bytes does") {
  constexpr std::uint64_t kSize = kGiB;
  const Contents contents{{0, 1}, {kSharedBytesAlwaysRead - 1, 2}, {kSize / 2, 3}};
  const auto fill = [&] {
    store(contents);
    // The first two leave the page tables, and the mapping is split.
    expect(madvise(at(0), kSharedBytesAlwaysRead, MADV_DONTNEED) == 0);
    expect(madvise(at(kMiB), kMiB, MADV_DONTFORK) == 0);
  };
  SUBCASE("anonymous") {
    const StoppedChild child{[&] {
      map(0, kSize, MAP_SHARED | MAP_ANONYMOUS);
      fill();
    }};
    CHECK(arena_hashes(view_of(child)) == hashes_of(contents));
    CHECK(must(resident_bytes(child.task())) < kSize / 4);
  }
  SUBCASE("System V") {
    const StoppedChild child{[&] {
      const int id = shmget(IPC_PRIVATE, kSize, SHM_NORESERVE | 0600);
      const bool attached = shmat(id, at(0), 0) == at(0);
      expect(shmctl(id, IPC_RMID, nullptr) == 0 && attached);
      fill();
    }};
    CHECK(arena_hashes(view_of(child)) == hashes_of(contents));
  }
  SUBCASE("the file") {
    const Descriptor file = file_with(kSize, contents);
    const StoppedChild child{[&] { map(0, kSize, MAP_SHARED, file.get()); }};
    CHECK(arena_hashes(view_of(child, &file)) == hashes_of(contents));
  }
}

TEST_CASE("a task that is killed meanwhile gives an error and no digest") {
  const StoppedChild child = child_with(every_other_page(10));
  CHECK_FALSE(for_each_page_hash(view_of(child), [&](const PageHash&) { child.die(); }));
  CHECK_FALSE(take_digest(view_of(child)));
}

TEST_CASE("the estimate of resident bytes grows with what was written") {
  const StoppedChild small = child_with({});
  const StoppedChild large = child_with(every_other_page(8192));
  CHECK(must(resident_bytes(large.task())) > must(resident_bytes(small.task())) + 16 * kMiB);
}

constexpr std::uint64_t kRandomPages = 96;

// One change to the arena's first pages, decoded from random bits.
void change_memory(std::uint32_t bits, int file) {
  const auto draw = [&](std::uint64_t choices) {
    return std::exchange(bits, bits / choices) % choices;
  };
  const std::uint64_t action = draw(10);
  const std::uint64_t first = draw(kRandomPages);
  const std::uint64_t offset = first * kPageSize;
  const std::uint64_t size = (1 + draw(kRandomPages - first)) * kPageSize;
  constexpr int kSharing[] = {MAP_PRIVATE, MAP_SHARED};
  constexpr int kAdvice[] = {MADV_DONTNEED, MADV_REMOVE, MADV_PAGEOUT, MADV_DONTFORK};
  constexpr int kProtections[] = {PROT_NONE, PROT_READ, PROT_READ | PROT_WRITE};
  if (action == 0) {
    map(offset, size, kSharing[draw(2)] | MAP_ANONYMOUS);
  } else if (action == 1) {
    const int sharing = kSharing[draw(2)];
    map(offset, size, sharing, file, draw(kRandomPages) * kPageSize);
  } else if (action == 2) {
    madvise(at(offset), size, kAdvice[draw(4)]);
  } else if (action == 3) {
    mprotect(at(offset), size, kProtections[draw(3)]);
  } else {
    // Through the kernel, which fails where a store would raise a signal.
    uname(reinterpret_cast<utsname*>(at(offset + draw(kPageSize))));
  }
}

TEST_CASE("any history of mappings gives the hashes of reading every page") {
  CHECK(rc::check([] {
    const auto changes = *rc::gen::container<std::vector<std::uint32_t>>(
        rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<std::uint32_t>()));
    const bool file_is_held = *rc::gen::arbitrary<bool>();
    const Descriptor file = file_with(kRandomPages * kPageSize - 100, every_other_page(20));
    const StoppedChild child{[&] {
      map(0, kRandomPages * kPageSize, kAnonymous);
      for (const std::uint32_t bits : changes) change_memory(bits, file.get());
    }};
    const std::vector<MapsEntry> maps = must(read_maps(child.task()));
    const auto file_at = [&](GuestAddress address) {
      const auto maps_file = [&](const MapsEntry& mapping) {
        return mapping.range.contains(address) && mapping.name.starts_with("/memfd:");
      };
      return file_is_held && std::ranges::any_of(maps, maps_file) ? &file : nullptr;
    };
    // First, since reading every page fills the holes.
    const std::vector<PageHash> hashes = page_hashes({child.task(), child, {}, file_at});
    RC_ASSERT((hashes == hash_every_page(child)));
  }));
}

}  // namespace
}  // namespace drec::test
