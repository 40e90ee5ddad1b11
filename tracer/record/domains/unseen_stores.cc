#include "tracer/record/domains/unseen_stores.h"

#include <sys/mman.h>

#include <algorithm>

#include "base/error.h"
#include "hashcheck/existing_pages.h"
#include "tracer/record/file_contents.h"

namespace drec {
namespace {

// Offsets in a file, in the shape of addresses.
Range offsets_of(const FileMapping& mapping) {
  return {GuestAddress{mapping.offset}, mapping.range.size};
}

void log_through_mapping(AddressSpace& log, const AddressSpace& user, const FileMapping& mapping,
                         Range offsets) {
  constexpr std::uint64_t kStep = item::kMaxBytes / 2;
  for (GuestAddress offset = offsets.start; offset < offsets.end(); offset = offset + kStep) {
    Bytes bytes = user.memory.read_some(
        {mapping.address_of(offset.value()), std::min(kStep, offsets.end() - offset)});
    if (bytes.empty()) return;
    if (std::ranges::any_of(bytes, std::identity{})) {
      log.log(item::WriteFile{mapping.file, offset.value(), std::move(bytes)});
    } else {
      log.log(item::ClearFile{mapping.file, offset.value(), bytes.size()});
    }
  }
}

// drec has no descriptor of anonymous or System V memory, but what matters of it is still mapped.
void log_through_survivors(AddressSpace& log, FileId file, Range offsets) {
  std::vector<Range> done;
  for (const AddressSpace* user : log.domain->spaces) {
    if (user->tasks.empty()) continue;
    for (const FileMapping& mapping : user->mappings.all()) {
      const Range part = offsets_of(mapping).intersection(offsets);
      if (mapping.file != file || !mapping.shared || part.empty() ||
          std::ranges::count(done, part) != 0) {
        continue;
      }
      log_through_mapping(log, *user, mapping, part);
      done.push_back(part);
    }
  }
}

}  // namespace

void log_shared_bytes(Recorder& recorder, AddressSpace& log, const AddressSpace& owner,
                      Range range) {
  for (const FileMapping& mapping : owner.mappings.within(range)) {
    if (!mapping.shared) continue;
    MappedFile& file = recorder.files.at(mapping.file);
    log.open(file);
    if (file.copied) {
      log_through_survivors(log, file.id, offsets_of(mapping));
    } else {
      // A file that cannot be read makes the replay diverge, which says more than giving up would.
      static_cast<void>(
          log_contents(log, file, mapping.offset, mapping.offset + mapping.range.size));
    }
  }
}

Result<> log_shared_memory(Recorder& recorder, AddressSpace& space) {
  std::set<FileId> done;
  for (const FileMapping& mapping : space.mappings.all()) {
    const MappedFile& file = recorder.files.at(mapping.file);
    if (!mapping.shared || (mapping.protection & PROT_WRITE) == 0 || file.users == 1) continue;
    if (file.copied) {
      log_through_survivors(space, file.id, offsets_of(mapping));
    } else if (done.insert(file.id).second) {
      DREC_TRY(log_all_contents(space, file));
    }
  }
  return {};
}

Result<> log_writable_memory(AddressSpace& space) {
  const AddressSpaceView view = space.view();
  const std::vector<MapsEntry> maps = DREC_TRY(read_maps(view.task));
  for (const ExistingPages& mapping : DREC_TRY(find_existing_pages(view, maps, maps))) {
    for (const Range run : mapping.runs) {
      if (!run.overlaps(view.excluded)) space.log_memory(run);
    }
  }
  return {};
}

}  // namespace drec
