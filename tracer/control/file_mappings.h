// Which file is mapped where in one address space. The same items keep it up to date while
// recording and on replay.
#pragma once

#include <map>
#include <vector>

#include "logformat/items.h"

namespace drec {

struct FileMapping {
  Range range;
  FileId file{};
  std::uint64_t offset = 0;
  int protection = 0;
  bool shared = false;

  std::uint64_t offset_of(GuestAddress address) const { return offset + (address - range.start); }
  GuestAddress address_of(std::uint64_t file_offset) const {
    return range.start + (file_offset - offset);
  }
  // The part that lies in `window`, which must overlap it.
  FileMapping within(Range window) const;

  bool operator==(const FileMapping&) const = default;
};

class FileMappings {
 public:
  // Ignores the items that change no mapping.
  void follow(const Item& item);

  const FileMapping* find(GuestAddress address) const;
  // Cut to `window`, in order of address.
  std::vector<FileMapping> within(Range window) const;
  std::vector<FileMapping> all() const;
  // Whether any is shared and writable.
  bool has_shared() const;

 private:
  void insert(const FileMapping& mapping);
  void erase(Range range);
  void protect(const item::ProtectMemory& change);
  void remap(const item::RemapMemory& change);

  std::map<GuestAddress, FileMapping> by_start_;
};

}  // namespace drec
