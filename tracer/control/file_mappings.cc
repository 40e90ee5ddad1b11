#include "tracer/control/file_mappings.h"

#include <sys/mman.h>

#include <algorithm>

namespace drec {

FileMapping FileMapping::within(Range window) const {
  FileMapping part = *this;
  part.range = range.intersection(window);
  part.offset = offset_of(part.range.start);
  return part;
}

void FileMappings::follow(const Item& item) {
  if (const auto* map = std::get_if<item::MapMemory>(&item)) {
    erase(map->range);
    if (map->file) insert({map->range, *map->file, map->offset, map->protection, map->shared});
  } else if (const auto* unmap = std::get_if<item::UnmapMemory>(&item)) {
    erase(unmap->range);
  } else if (const auto* protection = std::get_if<item::ProtectMemory>(&item)) {
    protect(*protection);
  } else if (const auto* move = std::get_if<item::RemapMemory>(&item)) {
    remap(*move);
  }
}

const FileMapping* FileMappings::find(GuestAddress address) const {
  auto above = by_start_.upper_bound(address);
  if (above == by_start_.begin()) return nullptr;
  const FileMapping& below = (--above)->second;
  return below.range.contains(address) ? &below : nullptr;
}

std::vector<FileMapping> FileMappings::within(Range window) const {
  std::vector<FileMapping> parts;
  auto next = by_start_.upper_bound(window.start);
  if (next != by_start_.begin()) --next;
  for (; next != by_start_.end() && next->first < window.end(); ++next) {
    if (next->second.range.overlaps(window)) parts.push_back(next->second.within(window));
  }
  return parts;
}

std::vector<FileMapping> FileMappings::all() const { return within({{}, UINT64_MAX}); }

bool FileMappings::has_shared() const {
  return std::ranges::any_of(by_start_, [](const auto& entry) {
    return entry.second.shared && (entry.second.protection & PROT_WRITE) != 0;
  });
}

void FileMappings::insert(const FileMapping& mapping) {
  if (!mapping.range.empty()) by_start_.insert_or_assign(mapping.range.start, mapping);
}

void FileMappings::erase(Range range) {
  for (const FileMapping& part : within(range)) {
    const FileMapping whole = *find(part.range.start);
    by_start_.erase(whole.range.start);
    insert(whole.within(Range::between(whole.range.start, range.start)));
    insert(whole.within(Range::between(range.end(), whole.range.end())));
  }
}

void FileMappings::protect(const item::ProtectMemory& change) {
  std::vector<FileMapping> parts = within(change.range);
  erase(change.range);
  for (FileMapping& part : parts) {
    part.protection = change.protection;
    insert(part);
  }
}

void FileMappings::remap(const item::RemapMemory& change) {
  // An empty source asks for a second view of a shared mapping.
  const Range source{change.from.start, std::clamp(change.from.size, kPageSize, change.to.size)};
  std::vector<FileMapping> parts = within(source);
  if (!change.keep_source) erase(change.from);
  erase(change.to);
  for (FileMapping& part : parts) {
    if (part.range.end() == source.end()) part.range.size += change.to.size - source.size;
    part.range.start = change.to.start + (part.range.start - source.start);
    insert(part);
  }
}

}  // namespace drec
