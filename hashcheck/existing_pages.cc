#include "hashcheck/existing_pages.h"

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <optional>
#include <string_view>
#include <utility>

#include "base/error.h"
#include "hashcheck/resident_pages.h"

namespace drec {
namespace {

// A file mapping up to this size is read faster than its holes are found.
constexpr std::uint64_t kSmallMapping = 8 * kPageSize;

bool is_private_anonymous(const MapsEntry& mapping) {
  return !mapping.shared && (mapping.inode == 0 || mapping.name == "/dev/zero" ||
                             mapping.name == "/anon_hugepage (deleted)");
}

bool is_shared_memory(const MapsEntry& mapping) {
  constexpr std::string_view kNames[] = {"/dev/zero", "[anon_shmem:", "/anon_hugepage", "/SYSV",
                                         "/memfd:"};
  return mapping.shared && std::ranges::any_of(kNames, [&](std::string_view name) {
           return mapping.name.starts_with(name);
         });
}

// The pages of the mapping behind which the file has data. Nothing if it cannot tell.
std::optional<PageRuns> seek_data(const Descriptor& file, const MapsEntry& mapping) {
  const std::uint64_t end = mapping.offset + mapping.range.size;
  const auto address_of = [&](std::uint64_t offset) {
    return mapping.range.start + (std::min(offset, end) - mapping.offset);
  };
  PageRuns runs;
  for (std::uint64_t offset = mapping.offset; offset < end;) {
    const off_t data = lseek(file.get(), static_cast<off_t>(offset), SEEK_DATA);
    if (data < 0 && errno != ENXIO) return std::nullopt;
    if (data < 0 || std::cmp_greater_equal(data, end)) break;
    const off_t hole = lseek(file.get(), data, SEEK_HOLE);
    if (hole <= data) return std::nullopt;
    offset = round_up_to_page(hole);
    append_run(runs, Range::between(address_of(data).page_start(), address_of(offset)));
  }
  return runs;
}

std::optional<PageRuns> pages_with_data(const AddressSpaceView& space, const MapsEntry& mapping) {
  if (mapping.range.size <= kSmallMapping || !space.file_at) return std::nullopt;
  const Descriptor* file = space.file_at(mapping.range.start);
  struct stat status {};
  if (file == nullptr || fstat(file->get(), &status) != 0 || !S_ISREG(status.st_mode)) {
    return std::nullopt;
  }
  // A guest may share the descriptor's position.
  const off_t position = lseek(file->get(), 0, SEEK_CUR);
  std::optional<PageRuns> runs = seek_data(*file, mapping);
  lseek(file->get(), position, SEEK_SET);
  return runs;
}

// What is known of a mapping before the page tables are consulted.
struct Plan {
  ExistingPages pages;
  bool add_resident_pages = false;
};

Plan plan_for(const AddressSpaceView& space, const MapsEntry& mapping) {
  if (is_private_anonymous(mapping)) return {{}, true};
  if (std::optional<PageRuns> data = pages_with_data(space, mapping)) {
    return {{std::move(*data)}, !mapping.shared};  // Private copies may lie over holes.
  }
  Range read = mapping.range;
  if (is_shared_memory(mapping)) {
    // The limit is an offset in the object, so that splitting the mapping does not move it.
    read.size = std::min(read.size,
                         kSharedBytesAlwaysRead - std::min(mapping.offset, kSharedBytesAlwaysRead));
  }
  return {{{read}, true}, read != mapping.range};
}

}  // namespace

Result<std::vector<ExistingPages>> find_existing_pages(const AddressSpaceView& space,
                                                       std::span<const MapsEntry> mappings,
                                                       std::span<const MapsEntry> all_maps) {
  std::vector<ExistingPages> existing;
  std::vector<MapsEntry> searched;
  std::vector<std::size_t> index_in_existing;
  for (const MapsEntry& mapping : mappings) {
    if ((mapping.protection & PROT_WRITE) == 0) continue;
    if (mapping.range.intersection(space.excluded) == mapping.range) continue;
    Plan plan = plan_for(space, mapping);
    if (plan.add_resident_pages) {
      searched.push_back(mapping);
      index_in_existing.push_back(existing.size());
    }
    existing.push_back(std::move(plan.pages));
  }

  std::vector<PageRuns> resident = DREC_TRY(find_resident_pages(space.task, searched, all_maps));
  for (std::size_t i = 0; i < resident.size(); ++i) {
    PageRuns& runs = existing[index_in_existing[i]].runs;
    resident[i].insert(resident[i].end(), runs.begin(), runs.end());
    runs = in_order(std::move(resident[i]));
  }
  return existing;
}

}  // namespace drec
