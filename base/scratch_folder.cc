#include "base/scratch_folder.h"

#include <cstdlib>

#include "base/error.h"
#include "base/text.h"

namespace drec {
namespace {

namespace fs = std::filesystem;

// A guest may have taken away the right to empty a folder.
void open_up(const fs::path& folder) {
  std::error_code error;
  fs::permissions(folder, fs::perms::owner_all, error);
  // Each is opened up before the iterator enters it.
  for (fs::recursive_directory_iterator next{folder, error}; next != end(next);
       next.increment(error)) {
    if (fs::is_directory(next->symlink_status(error)))
      fs::permissions(*next, fs::perms::owner_all, error);
  }
}

}  // namespace

Result<ScratchFolder> ScratchFolder::create() {
  std::error_code error;
  const fs::path parent = fs::temp_directory_path(error);
  std::string name = error ? "" : fs::canonical(parent, error) / "drec-XXXXXX";
  if (error)
    return failure("cannot use the folder for temporary files: {}; set TMPDIR", error.message());
  if (mkdtemp(name.data()) == nullptr)
    return system_failure("create a folder in " + printable(parent.native()));
  return ScratchFolder{name};
}

ScratchFolder::~ScratchFolder() {
  if (path_.empty()) return;
  std::error_code error;
  fs::remove_all(path_, error);
  if (!error) return;
  open_up(path_);
  fs::remove_all(path_, error);
}

}  // namespace drec
