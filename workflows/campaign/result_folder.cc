#include "workflows/campaign/result_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"

namespace drec {
namespace {

namespace fs = std::filesystem;

Error cannot_create(const fs::path& folder, int code) {
  Error error = system_failure("create the folder " + printable(folder.native()), code);
  error.message += "; choose another one for the results";
  return error;
}

Result<fs::path> create_numbered(std::string_view kind) {
  for (std::uint64_t number = 1;; ++number) {
    const fs::path path = fmt::format("drec-{}.{}", kind, number);
    if (mkdir(path.c_str(), ACCESSPERMS) == 0) return path;
    if (errno != EEXIST) return cannot_create(path, errno);
  }
}

}  // namespace

fs::path ledger_in(const fs::path& folder) { return folder / "drec.ledger"; }

Result<ResultFolder> ResultFolder::open(const fs::path& folder, std::string_view kind) {
  ResultFolder results;
  results.is_named_by_drec_ = folder.empty();
  results.path_ = folder.empty() ? DREC_TRY(create_numbered(kind)) : folder;
  std::error_code error;
  fs::create_directories(results.path_, error);
  if (error) return cannot_create(folder, error.value());
  results.lock_ = DREC_TRY(Descriptor::open(results.path_, O_RDONLY | O_DIRECTORY));
  // Some file systems of clusters have no locks, and give another error.
  if (flock(results.lock_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    return failure("another drec is writing to {}; give each shard a folder of its own",
                   printable(folder.native()));
  }
  return results;
}

Result<std::string> ResultFolder::keep(const Descriptor& file, std::string_view stem,
                                       std::string_view extension) const {
  constexpr std::size_t kPiece = std::size_t{1} << 30;
  for (std::uint64_t number = 1;; ++number) {
    const std::string name = fmt::format("{}.{}.{}", stem, number, extension);
    const fs::path path = path_ / name;
    // A log holds all that the guest read.
    const Descriptor copy{::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)};
    if (!copy && errno == EEXIST) continue;
    ssize_t count = copy ? 1 : -1;
    for (off_t done = 0; count > 0;) count = sendfile(copy.get(), file.get(), &done, kPiece);
    if (count == 0) return name;
    const Error error = system_failure("write " + printable(path.native()));
    if (copy) unlink(path.c_str());
    return error;
  }
}

bool ResultFolder::remove_if_unused() const {
  if (!is_named_by_drec_) return false;
  std::error_code error;
  for (fs::directory_iterator next{path_, error}; next != end(next); next.increment(error)) {
    if (next->path() != ledger_in(path_)) return false;
  }
  fs::remove(ledger_in(path_), error);
  return fs::remove(path_, error);
}

}  // namespace drec
