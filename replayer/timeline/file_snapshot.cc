#include "replayer/timeline/file_snapshot.h"

#include <unistd.h>

#include "base/error.h"

namespace drec {

Result<FileSnapshot> FileSnapshot::take(const Descriptor& file, const FileSnapshot* earlier) {
  static constexpr Page kZeros{};
  constexpr std::uint64_t kBytesPerEntry = 64;
  FileSnapshot snapshot;
  snapshot.size_ = DREC_TRY(file.size());
  for (off_t at = 0; (at = lseek(file.get(), at, SEEK_DATA)) >= 0;) {
    for (const off_t hole = lseek(file.get(), at, SEEK_HOLE); at < hole; at += kPageSize) {
      Page page{};
      DREC_TRY(file.read_at(at, page));
      if (page == kZeros) continue;
      std::shared_ptr<const Page> kept;
      if (earlier != nullptr && earlier->pages_.contains(at)) kept = earlier->pages_.at(at);
      if (!kept || *kept != page) {
        kept = std::make_shared<const Page>(page);
        snapshot.own_bytes_ += kPageSize;
      }
      snapshot.own_bytes_ += kBytesPerEntry;
      snapshot.pages_.emplace_hint(snapshot.pages_.end(), at, std::move(kept));
    }
  }
  return snapshot;
}

Result<> FileSnapshot::restore(const Descriptor& file) const {
  if (DREC_TRY(file.size()) != size_) DREC_TRY(file.resize(size_));
  const FileSnapshot present = DREC_TRY(take(file, this));
  const auto write = [&](std::uint64_t offset, const Page& page) {
    return file.write_at(offset, ByteView{page}.first(std::min(kPageSize, size_ - offset)));
  };
  for (const auto& [offset, page] : present.pages_) {
    if (!pages_.contains(offset)) DREC_TRY(write(offset, Page{}));
  }
  for (const auto& [offset, page] : pages_) {
    const auto now = present.pages_.find(offset);
    if (now == present.pages_.end() || now->second != page) DREC_TRY(write(offset, *page));
  }
  return {};
}

}  // namespace drec
