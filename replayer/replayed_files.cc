#include "replayer/replayed_files.h"

#include <fcntl.h>

#include "base/error.h"
#include "base/text.h"

namespace drec {

Result<bool> ReplayedFiles::open(const item::OpenFile& change) {
  std::unique_lock lock{mutex_};
  const std::shared_ptr<Entry> entry =
      files_.try_emplace(change.file, std::make_shared<Entry>()).first->second;
  lock.unlock();
  const std::lock_guard extracting{entry->extracting};
  if (entry->file) return true;

  ContentSupply::Extracted file = contents_.take(change.content);
  if (!file) {
    return make_error(file.error().kind, "cannot unpack {}: {}", printable(change.path),
                      file.error().message);
  }
  if (!*file) return false;
  lock.lock();
  entry->file = std::make_shared<ReplayedFile>(ReplayedFile{**std::move(file), change.path});
  return true;
}

Result<> ReplayedFiles::write(const item::WriteFile& change) const {
  return DREC_TRY(descriptor_of(change.file))->write_at(change.offset, change.bytes);
}

Result<> ReplayedFiles::resize(const item::ResizeFile& change) const {
  return DREC_TRY(descriptor_of(change.file))->resize(change.size);
}

Result<> ReplayedFiles::clear(const item::ClearFile& change) const {
  if (fallocate(DREC_TRY(descriptor_of(change.file))->get(),
                FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(change.offset),
                static_cast<off_t>(change.size)) != 0) {
    return system_failure("clear a part of a mapped file");
  }
  return {};
}

void ReplayedFiles::close(FileId id) {
  std::unique_lock lock{mutex_};
  const auto closed = files_.extract(id);
  lock.unlock();  // Freeing a large file takes a while.
}

std::shared_ptr<const ReplayedFile> ReplayedFiles::find(FileId id) const {
  const std::lock_guard lock{mutex_};
  const auto found = files_.find(id);
  return found == files_.end() ? nullptr : found->second->file;
}

Result<std::shared_ptr<const Descriptor>> ReplayedFiles::descriptor_of(FileId id) const {
  if (const auto file = find(id)) return std::shared_ptr<const Descriptor>{file, &file->descriptor};
  return make_error(ErrorKind::kBadLog, "the log uses file {} without opening it", raw(id));
}

}  // namespace drec
