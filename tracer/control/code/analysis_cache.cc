#include "tracer/control/code/analysis_cache.h"

#include "base/file_version.h"

namespace drec {

std::shared_ptr<Analysis> Analysis::of(const Descriptor& file) {
  constexpr std::size_t kMostFiles = 1024;
  static std::mutex mutex;
  static std::map<FileVersion, std::shared_ptr<Analysis>> known;

  struct stat status {};
  // A file without a name, such as a memfd, is likely to be written through a mapping.
  if (fstat(file.get(), &status) != 0 || status.st_nlink == 0 || !has_settled(status)) {
    return std::make_shared<Analysis>();
  }
  const std::lock_guard lock{mutex};
  if (known.size() >= kMostFiles) known.clear();
  std::shared_ptr<Analysis>& analysis = known[version_of(status)];
  if (!analysis) analysis = std::make_shared<Analysis>();
  return analysis;
}

}  // namespace drec
