#include "replayer/replayed_files.h"

#include <fcntl.h>

#include "base/descriptor_limit.h"
#include "base/error.h"
#include "base/text.h"

namespace drec {

Result<bool> ReplayedFiles::open(const item::OpenFile& change, LogReader& log) {
  make_room_for_descriptors(files_.size());
  Descriptor descriptor = DREC_TRY(Descriptor::create_in_memory("drec-file"));
  const Result<bool> whole = log.extract(change.content, descriptor);
  if (!whole) {
    return make_error(whole.error().kind, "cannot unpack {}: {}", printable(change.path),
                      whole.error().message);
  }
  if (*whole)
    files_.insert_or_assign(change.file, ReplayedFile{std::move(descriptor), change.path});
  return *whole;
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

const ReplayedFile* ReplayedFiles::find(FileId id) const {
  const auto found = files_.find(id);
  return found == files_.end() ? nullptr : &found->second;
}

Result<const Descriptor*> ReplayedFiles::descriptor_of(FileId id) const {
  if (const ReplayedFile* file = find(id)) return &file->descriptor;
  return make_error(ErrorKind::kBadLog, "the log uses file {} without opening it", raw(id));
}

}  // namespace drec
