#include "tracer/control/file_mappings.h"

#include <doctest/doctest.h>
#include <rapidcheck.h>

#include <tuple>

namespace drec::test {
namespace {

using Page = std::tuple<FileId, std::uint64_t, int>;  // File, offset and protection.

Range any_pages() {
  return {GuestAddress{*rc::gen::inRange<std::uint64_t>(1, 24) * kPageSize},
          *rc::gen::inRange<std::uint64_t>(1, 8) * kPageSize};
}

TEST_CASE("the mappings agree with a model that keeps each page apart") {
  CHECK(rc::check([] {
    FileMappings mappings;
    std::map<GuestAddress, Page> model;
    for (std::uint32_t step = 0; step < 30; ++step) {
      const Range range = any_pages();
      const int protection = *rc::gen::inRange(0, 8);
      const int action = *rc::gen::inRange(0, 4);
      if (action == 0) mappings.follow(item::UnmapMemory{range});
      if (action == 1) mappings.follow(item::ProtectMemory{range, protection});
      if (action >= 2)
        mappings.follow(item::MapMemory{range, protection, false, false, FileId{step}});
      for (GuestAddress page = range.start; page < range.end(); page = page + kPageSize) {
        if (action == 0) model.erase(page);
        if (action == 1 && model.contains(page)) std::get<2>(model[page]) = protection;
        if (action >= 2) model[page] = {FileId{step}, page - range.start, protection};
      }
    }
    std::map<GuestAddress, Page> found;
    for (const FileMapping& mapping : mappings.all()) {
      for (GuestAddress page = mapping.range.start; page < mapping.range.end();
           page = page + kPageSize) {
        RC_ASSERT((*mappings.find(page) == mapping));
        found[page] = {mapping.file, mapping.offset_of(page), mapping.protection};
      }
    }
    return found == model;
  }));
}

TEST_CASE("a moved mapping keeps its file and offset, and grows at its end") {
  const auto pages = [](std::uint64_t first, std::uint64_t count) {
    return Range{GuestAddress{first * kPageSize}, count * kPageSize};
  };
  FileMappings mappings;
  mappings.follow(item::MapMemory{.range = pages(10, 4), .file = FileId{1}});
  mappings.follow(item::RemapMemory{pages(12, 2), pages(20, 5)});
  const std::vector<FileMapping> expected{{pages(10, 2), FileId{1}, 0},
                                          {pages(20, 5), FileId{1}, 2 * kPageSize}};
  CHECK((mappings.all() == expected));
}

}  // namespace
}  // namespace drec::test
