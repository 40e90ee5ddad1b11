// The contents of a mapped file at one time. A fork does not freeze those, and shared memory is
// such a file too.
#pragma once

#include <array>
#include <map>
#include <memory>

#include "base/address.h"
#include "base/descriptor.h"

namespace drec {

class FileSnapshot {
 public:
  // It shares the pages that have not changed since `earlier`.
  static Result<FileSnapshot> take(const Descriptor& file, const FileSnapshot* earlier);

  Result<> restore(const Descriptor& file) const;

  std::uint64_t size() const { return size_; }
  std::uint64_t own_bytes() const { return own_bytes_; }

 private:
  using Page = std::array<std::uint8_t, kPageSize>;

  std::uint64_t size_ = 0;
  std::map<std::uint64_t, std::shared_ptr<const Page>> pages_;  // By offset. None is all zeros.
  std::uint64_t own_bytes_ = 0;
};

}  // namespace drec
