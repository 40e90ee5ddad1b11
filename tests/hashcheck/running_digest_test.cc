#include "hashcheck/running_digest.h"

#include <sys/uio.h>

#include <algorithm>
#include <map>
#include <random>

#include "hashcheck/memory_digest.h"
#include "tests/hashcheck/arena.h"
#include "tests/hashcheck/followed_child.h"

namespace drec::test {
namespace {

using Pages = std::vector<item::Position::Page>;

constexpr std::uint64_t kHugePage = 512;  // In pages.
constexpr Range kAboveArena = Range::between(kArena.end(), GuestAddress{128 * kTiB});

constexpr GuestAddress page(std::uint64_t index) { return kArena.start + index * kPageSize; }
constexpr Range pages(std::uint64_t first, std::uint64_t count) {
  return {page(first), count * kPageSize};
}

// Compares each update with what hashing everything gives.
class CheckedChild : public FollowedChild {
 public:
  void check_update() { check_update(view()); }

  void check_update(const AddressSpaceView& space) {
    const Pages changed = must(digest.update(space));
    const item::Digest full = must(take_digest(space));
    REQUIRE(digest.low() == full.low);
    REQUIRE(digest.high() == full.high);

    Hashes now;
    must(for_each_page_hash(space, [&](const PageHash& hash) { now[hash.address] = hash.low; }));
    REQUIRE((changed == differences(before_, now)));
    REQUIRE(std::ranges::all_of(changed, [&](const item::Position::Page& change) {
      const auto expected =
          now.contains(change.address) ? std::optional{change.hash} : std::nullopt;
      return digest.hash_of(change.address) == expected;
    }));
    before_ = std::move(now);
  }

  // How many pages of the arena an update reads.
  std::uint64_t pages_read_by_update() {
    const AddressSpaceView arena{process().task(), process(), kAboveArena};
    const std::uint64_t before = process().bytes_read();
    must(digest.update(arena));
    const std::uint64_t count = (process().bytes_read() - before) / kPageSize;
    CHECK(digest.low() == must(take_digest(arena)).low);
    return count;
  }

 private:
  using Hashes = std::map<GuestAddress, std::uint64_t>;

  static Pages differences(const Hashes& before, const Hashes& now) {
    Pages changed;
    for (const auto& [address, hash] : before) {
      if (!now.contains(address)) changed.push_back({address, 0});
    }
    for (const auto& [address, hash] : now) {
      const auto old = before.find(address);
      if (old != before.end() && old->second == hash) continue;
      changed.push_back({address, static_cast<std::uint32_t>(hash)});
    }
    std::ranges::sort(changed, {}, &item::Position::Page::address);
    return changed;
  }

  Hashes before_;
};

std::vector<MapsEntry> mappings_within(const FollowedChild& child, Range range) {
  std::vector<MapsEntry> maps = must(read_maps(child.process().task()));
  std::erase_if(maps, [&](const MapsEntry& mapping) { return !mapping.range.overlaps(range); });
  return maps;
}

// Changes the first pages of a child's arena, its heap and a stack in every way there is.
class RandomChanges {
 public:
  RandomChanges(FollowedChild& child, int file, std::uint32_t seed)
      : child_(child), file_(file), random_(seed) {
    child_.map(pages(0, kPages));
    child_.fill(pages(0, kPages / 2), 1);
    child_.map({stack_end_, kPageSize}, kReadWrite, MAP_PRIVATE | MAP_GROWSDOWN);
    heap_start_ = GuestAddress(child_.call(SYS_brk, 0)).page_aligned_up();
    heap_end_ = heap_start_;
  }

  void make_one() {
    const Range range = draw_range();
    const std::uint64_t kind = draw(10);
    if (kind < 4) return write(range);
    if (kind < 7) return change_map(range);
    if (kind < 8) return move(range);
    if (kind < 9) return advise(range);
    if (draw(3) == 0) return child_.fork_copy(range);
    return draw(2) == 0 ? move_break() : grow_stack();
  }

  static constexpr std::uint64_t kPages = 3 * kHugePage;

 private:
  std::uint64_t draw(std::uint64_t choices) { return random_() % choices; }
  std::uint8_t draw_byte() { return static_cast<std::uint8_t>(draw(3) == 0 ? 0 : draw(256)); }

  Range draw_range() {
    if (draw(8) == 0) return pages(draw(3) * kHugePage, kHugePage);
    const std::uint64_t first = draw(kPages);
    return pages(first, 1 + draw(std::min(kPages - first, draw(3) == 0 ? kPages : 8)));
  }

  void write(Range range) {
    std::uint8_t byte = draw_byte();
    const GuestAddress address = range.start + draw(kPageSize);
    const std::uint64_t way = draw(6);
    if (way == 0) {
      child_.call(SYS_pread64, file_, address, range.end() - address, draw(kPageSize));
    } else if (way == 1) {
      const iovec local{&byte, 1};
      const iovec remote{reinterpret_cast<void*>(address.value()), 1};
      process_vm_writev(raw(child_.process().task()), &local, 1, &remote, 1, 0);
    } else if (way == 2) {
      REQUIRE(pwrite(file_, &byte, 1, draw(16 * kPageSize)) == 1);
    } else {
      for (const MapsEntry& mapping : mappings_within(child_, range)) {
        const Range part = mapping.range.intersection(range);
        if (!WriteTracker::can_watch(mapping)) continue;  // It may reach beyond its file.
        if (way == 3) {
          write_while_protected(part, mapping.protection);
        } else if (mapping.protection == kReadWrite) {
          draw(4) == 0 ? child_.load(part.start) : child_.fill(part, byte);
        }
      }
    }
  }

  void write_while_protected(Range range, int protection) {
    child_.protect(range, draw(2) == 0 ? PROT_NONE : PROT_READ);
    child_.process().write(range.start + draw(range.size), draw_byte());
    child_.protect(range, protection);
  }

  void change_map(Range range) {
    constexpr int kProtections[] = {PROT_NONE, PROT_READ, kReadWrite, kReadWrite, kReadWrite};
    const int protection = kProtections[draw(5)];
    const std::uint64_t way = draw(10);
    if (way < 3) return child_.map(range, protection);
    if (way < 4) return child_.map(range, protection, MAP_SHARED);
    if (way < 5) return child_.map(range, protection, draw(2) ? MAP_SHARED : MAP_PRIVATE, file_);
    if (way < 6) return child_.unmap(range);
    if (way < 8) return child_.protect(range, protection);
    child_.discard(range, draw(4) == 0);
  }

  void move(Range range) {
    const std::vector<MapsEntry> maps = mappings_within(child_, range);
    if (maps.empty()) return;
    const Range from = range.intersection(maps.front().range);
    const std::uint64_t way = draw(4);
    Range to = draw_range();
    if (way == 0) to.start = from.start;
    if (way == 1) to.size = from.size;
    if (to.end() <= page(kPages)) child_.remap(from, to, way == 1 && draw(2) == 0);
  }

  // None of these changes what the memory holds.
  void advise(Range range) {
    constexpr int kCollapse = 25;
    constexpr int kAdvice[] = {MADV_HUGEPAGE, MADV_HUGEPAGE,      kCollapse,
                               MADV_PAGEOUT,  MADV_POPULATE_READ, MADV_POPULATE_WRITE};
    child_.call(SYS_madvise, range.start, range.size, kAdvice[draw(6)]);
  }

  void move_break() {
    const GuestAddress end = heap_start_ + draw(40) * kPageSize;
    if (GuestAddress(child_.call(SYS_brk, end)) != end) return;
    if (end > heap_end_) {
      child_.digest.follow(item::MapMemory{Range::between(heap_end_, end), kReadWrite});
      child_.store(end - 1, draw_byte());
    } else {
      child_.digest.follow(item::UnmapMemory{Range::between(end, heap_end_)});
    }
    heap_end_ = end;
  }

  void grow_stack() {
    stack_end_ = stack_end_ - draw(4) * kPageSize;
    child_.store(stack_end_, draw_byte());
  }

  FollowedChild& child_;
  int file_;
  std::mt19937 random_;
  GuestAddress stack_end_ = kArena.start + kTiB;
  GuestAddress heap_start_, heap_end_;
};

Descriptor file_of_ones() {
  Descriptor file = must(Descriptor::create_in_memory("running digest test"));
  must(file.write_at(0, Bytes(100 * kPageSize - 9, 1)));
  return file;
}

TEST_CASE("after any history a running digest equals a full one, and names what changed") {
  bool tracked = false;
  SUBCASE("without a tracker") {}
  SUBCASE("with a tracker") { tracked = true; }
  for (std::uint32_t seed = 0; seed < (tracked ? 10 : 2); ++seed) {
    CAPTURE(seed);
    const Descriptor file = file_of_ones();
    CheckedChild child;
    if (tracked && !child.track_writes()) return;
    RandomChanges changes{child, file.get(), seed};
    for (int step = 0; step < 60; ++step) {
      CAPTURE(step);
      // Some changes hide each other only if no update comes between them.
      for (std::uint32_t i = 0; i <= seed % 5; ++i) changes.make_one();
      child.check_update();
    }
    CHECK(child.digest.tracks_writes() == tracked);
  }
}

TEST_CASE("tracking splits no mapping in any history") {
  const auto layouts_of = [](FollowedChild& child, const Descriptor& file, std::uint32_t seed) {
    RandomChanges changes{child, file.get(), seed};
    std::vector<std::vector<Range>> layouts;
    for (int step = 0; step < 100; ++step) {
      child.update();
      changes.make_one();
      std::vector<Range>& layout = layouts.emplace_back();
      for (const MapsEntry& entry : mappings_within(child, kArena)) layout.push_back(entry.range);
    }
    return layouts;
  };
  for (std::uint32_t seed = 0; seed < 3; ++seed) {
    CAPTURE(seed);
    const Descriptor file = file_of_ones();
    FollowedChild tracked;
    if (!tracked.track_writes()) return;
    const auto layouts = layouts_of(tracked, file, seed);
    FollowedChild untracked;
    const auto native_layouts = layouts_of(untracked, file, seed);
    // It may join two, after which the histories differ.
    const auto [own, native] = std::ranges::mismatch(layouts, native_layouts);
    if (own != layouts.end()) CHECK(own->size() < native->size());
  }
}

TEST_CASE("a tracked update reads only what changed") {
  CheckedChild child;
  if (!child.track_writes()) return;
  child.map(pages(0, 8192));
  child.call(SYS_madvise, page(0), 8192 * kPageSize, MADV_NOHUGEPAGE);
  child.fill(pages(0, 4096), 1);
  CHECK(child.pages_read_by_update() == 4096);
  CHECK(child.pages_read_by_update() == 0);

  std::uint64_t expected = 0;
  SUBCASE("stores, among resident pages and beyond them") {
    for (const std::uint64_t index : {0, 77, 4095, 4096, 7000}) child.store(page(index), 2);
    expected = 5;
  }
  SUBCASE("more runs than one scan reports") {
    for (std::uint64_t index = 0; index < 8192; index += 8) child.process().write(page(index), 2);
    expected = 1024;
  }
  SUBCASE("a load") { child.load(page(7000)); }
  SUBCASE("a discard") { child.discard(pages(100, 1000)); }
  SUBCASE("a fork") { child.fork_copy(pages(0, 100)); }
  SUBCASE("a new mapping") {
    child.map(pages(100, 10));
    child.store(page(105), 2);
    expected = 1;
  }
  SUBCASE("a write while the memory is read-only") {
    child.protect(pages(0, 8192), PROT_READ);
    child.process().write(page(9), 2);
    child.protect(pages(0, 8192), kReadWrite);
    expected = 1;
  }
  SUBCASE("a move") {
    REQUIRE(child.remap(pages(100, 10), pages(9000, 20)));
    expected = 10;
  }
  SUBCASE("a move that merges with its neighbours") {
    REQUIRE(child.remap(pages(100, 10), pages(9000, 10)));
    REQUIRE(child.remap(pages(9000, 10), pages(100, 10)));
    expected = 10;
  }
  SUBCASE("a move that merges with its source") {
    child.map(pages(10000, 100));
    REQUIRE(child.remap(pages(10010, 10), pages(10100, 10)));
  }
  SUBCASE("growth in place") { REQUIRE(child.remap(pages(0, 8192), pages(0, 9000))); }
  CHECK(child.pages_read_by_update() == expected);
  CHECK(child.pages_read_by_update() == 0);
}

TEST_CASE("a program's data is read again only where it was written, or is still the file's") {
  CheckedChild child;
  if (!child.track_writes()) return;
  const Descriptor file = file_of_ones();
  // The child has this descriptor only by name.
  const std::string path = proc_path(LiveTid{getpid()}, "fd/" + std::to_string(file.get()));
  child.map(pages(200, 1));
  for (std::size_t at = 0; at < path.size(); ++at) child.store(page(200) + at, path[at]);
  const auto number = static_cast<int>(child.call(SYS_open, page(200), O_RDONLY));
  child.unmap(pages(200, 1));
  child.map(pages(0, 1), PROT_READ | PROT_EXEC, MAP_PRIVATE, number);
  child.map(pages(10, 64), kReadWrite, MAP_PRIVATE, number);
  child.fill(pages(10, 60), 2);
  CHECK(child.pages_read_by_update() == 64);
  CHECK(child.pages_read_by_update() == 4);

  child.store(page(20), 3);
  CHECK(child.pages_read_by_update() == 5);
  must(file.write_at(62 * kPageSize, Bytes(1, 4)));
  CHECK(child.pages_read_by_update() == 4);
  child.store(page(71), 5);
  CHECK(child.pages_read_by_update() == 4);
  CHECK(child.pages_read_by_update() == 3);
  child.discard(pages(30, 2));
  CHECK(child.pages_read_by_update() == 5);
  must(file.resize(40 * kPageSize));  // This takes copies away too.
  child.pages_read_by_update();
  CHECK(child.digest.tracks_writes());
}

TEST_CASE("tracked mappings merge, so that mremap can take them as one") {
  CheckedChild child;
  if (!child.track_writes()) return;
  child.map(pages(0, 4));
  child.map(pages(4, 4), PROT_NONE);
  child.store(page(0), 1);
  child.check_update();
  child.protect(pages(4, 4), kReadWrite);
  child.map(pages(8, 4));
  child.fill(pages(4, 8), 2);
  child.check_update();
  REQUIRE(child.remap(pages(0, 12), pages(100, 16)));
  child.check_update();
  CHECK(child.digest.tracks_writes());
}

TEST_CASE("tracking leaves the empty parts of a huge mapping without page tables or markers") {
  CheckedChild child;
  if (!child.track_writes()) return;
  const auto page_table_size = [&] {
    const std::string status = must(read_whole_file(proc_path(child.process().task(), "status")));
    return std::stoul(status.substr(status.find("VmPTE:") + 6));
  };
  child.map(kArena);
  child.call(SYS_madvise, kArena.start, kArena.size, MADV_NOHUGEPAGE);
  child.fill(pages(0, 2000), 1);
  child.store(kArena.start + kTiB, 1);
  const std::uint64_t before = page_table_size();
  CHECK(child.pages_read_by_update() == 2001);
  child.discard(pages(500, 1000));
  CHECK(child.pages_read_by_update() == 0);
  CHECK(child.pages_read_by_update() == 0);
  CHECK(page_table_size() <= before);

  // A full digest would read each marker as a page in swap.
  const std::uint64_t read = child.process().bytes_read();
  must(take_digest({child.process().task(), child.process(), kAboveArena}));
  CHECK(child.process().bytes_read() - read == 1001 * kPageSize);
}

TEST_CASE("tracking recovers from a move that it was not told of") {
  CheckedChild child;
  if (!child.track_writes()) return;
  child.map(pages(0, 8));
  child.fill(pages(0, 4), 1);
  child.check_update();
  REQUIRE(child.call(SYS_mremap, page(0), 4 * kPageSize, 4 * kPageSize,
                     MREMAP_MAYMOVE | MREMAP_FIXED, page(4)) != -1);
  for (const int byte : {2, 3}) {
    child.store(page(5), byte);
    child.check_update();
  }
  CHECK(child.digest.tracks_writes());
}

TEST_CASE("when tracking fails, everything is hashed") {
  CheckedChild child;
  if (!child.track_writes()) return;
  child.map(pages(0, 8));
  child.fill(pages(0, 4), 1);
  child.check_update();
  child.store(page(1), 2);
  child.digest.follow(item::MapMemory{pages(100, 1), kReadWrite});  // There is none to watch.
  child.store(page(2), 2);
  child.check_update();
  CHECK_FALSE(child.digest.tracks_writes());
}

TEST_CASE("a running digest leaves out what is excluded, and survives being moved") {
  CheckedChild child;
  SUBCASE("without a tracker") {}
  SUBCASE("with a tracker") {
    if (!child.track_writes()) return;
  }
  child.map(pages(0, 8));
  child.fill(pages(0, 8), 1);
  int byte = 1;
  for (const Range excluded : {pages(2, 2), pages(3, 2), Range{}}) {
    child.check_update({child.process().task(), child.process(), excluded});
    CHECK(child.digest.hash_of(page(3)).has_value() == excluded.empty());
    RunningDigest moved = std::move(child.digest);
    child.digest = std::move(moved);
    child.store(page(3), ++byte);
  }
}

TEST_CASE("updating the digest of a task that was killed gives an error") {
  CheckedChild child;
  SUBCASE("without a tracker") {}
  SUBCASE("with a tracker") {
    if (!child.track_writes()) return;
  }
  child.check_update();
  child.process().die();
  CHECK_FALSE(child.digest.update(child.view()));
}

}  // namespace
}  // namespace drec::test
