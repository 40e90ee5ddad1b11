#include "tracer/record/mapped_files.h"

#include <set>

#include "base/descriptor_limit.h"
#include "base/error.h"
#include "base/text.h"

namespace drec {
namespace {

constexpr std::size_t kUnusedFilesKept = 64;

// The guests' own stores through a mapping touch the time, so for a live file only the size tells.
bool changed_outside(const MappedFile& file) {
  struct stat now {};
  if (fstat(file.descriptor.get(), &now) != 0) return true;
  if (static_cast<std::uint64_t>(now.st_size) != file.size) return true;
  return !file.live && (now.st_mtim.tv_sec != file.modified.tv_sec ||
                        now.st_mtim.tv_nsec != file.modified.tv_nsec);
}

}  // namespace

MappedFile* MappedFiles::find(FileIdentity identity) {
  const auto found = by_identity_.find(identity);
  return found == by_identity_.end() ? nullptr : &at(found->second);
}

MappedFile* MappedFiles::find_unchanged(FileIdentity identity) {
  MappedFile* file = find(identity);
  return file == nullptr || changed_outside(*file) ? nullptr : file;
}

Result<MappedFile*> MappedFiles::add(Descriptor descriptor, FileIdentity identity,
                                     std::string path) {
  make_room_for_descriptors(2 * files_.size());
  struct stat status {};
  if (fstat(descriptor.get(), &status) != 0) return system_failure("examine a mapped file");
  const ContentId content = log_.embed(DREC_TRY(descriptor.duplicate()), path);

  const FileId id{next_id_++};
  MappedFile& file = *(files_[id] = std::make_shared<MappedFile>());
  file.id = id;
  file.content = content;
  file.identity = identity;
  file.path = std::move(path);
  file.descriptor = std::move(descriptor);
  file.size = status.st_size;
  file.modified = status.st_mtim;
  file.code = CodeFile::open(file.descriptor);
  by_identity_[identity] = id;
  return &file;
}

void MappedFiles::make_live(MappedFile& file) {
  if (file.live) return;
  warn_if_changed(file);
  file.live = true;
  file.code.reset();  // Its code may change now, so it counts as generated.
}

bool MappedFiles::is_crowded() const { return files_.size() >= next_cleanup_ + kUnusedFilesKept; }

std::vector<FileId> MappedFiles::find_stale(const std::set<FileId>& mapped) {
  std::vector<FileId> stale;
  for (const auto& [id, file] : files_) {
    const bool is_in_demand =
        std::exchange(file->users_at_cleanup, file->users_ever) < file->users_ever;
    if (!is_in_demand && !mapped.contains(id) && file.use_count() == 1) stale.push_back(id);
  }
  next_cleanup_ = 2 * (files_.size() - stale.size());
  return stale;
}

void MappedFiles::forget(FileId id) {
  const MappedFile& file = at(id);
  if (find(file.identity) == &file) by_identity_.erase(file.identity);
  files_.erase(id);
}

void MappedFiles::warn_about_outside_changes() {
  if (log_.is_discarded()) return;
  for (const auto& [id, file] : files_) {
    if (!log_.is_draft()) log_.wait_until_embedded(file->content);
    warn_if_changed(*file);
  }
  for (const std::string& path : log_.take_changed_files()) warn_changed(path);
}

void MappedFiles::warn_if_changed(const MappedFile& file) {
  if (changed_outside(file)) warn_changed(file.path);
}

void MappedFiles::warn_changed(const std::string& path) {
  warnings_.add(
      fmt::format("{} was changed from outside after the guest mapped it; the replay "
                  "diverges if the guest saw the change",
                  printable(path)));
}

}  // namespace drec
