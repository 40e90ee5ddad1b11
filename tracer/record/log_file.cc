#include "tracer/record/log_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"

namespace drec {
namespace {

constexpr int kFlags = O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY;
constexpr mode_t kMode = 0600;

Error cannot_create(const std::filesystem::path& path) {
  const int code = errno;
  Error error = system_failure("create the log " + printable(path.native()), code);
  if (code != ENOSPC && code != EDQUOT) error.message += "; choose another path for it";
  return error;
}

Result<LogFile> create_numbered(const std::string& program) {
  constexpr std::size_t kLongestStem = 200;  // Leaves room for the rest within NAME_MAX.
  const std::string stem =
      std::filesystem::path{program}.filename().native().substr(0, kLongestStem);
  for (std::uint64_t number = 1;; ++number) {
    const std::filesystem::path path = fmt::format("./{}.{}.drec", stem, number);
    Descriptor file{open(path.c_str(), kFlags | O_EXCL, kMode)};
    if (file) return LogFile{path, std::move(file)};
    if (errno != EEXIST) return cannot_create(path);
  }
}

Result<LogFile> replace(const std::filesystem::path& path) {
  // A new file where possible: whoever has the old one open, or maps it as the guest itself may,
  // keeps the old bytes and never sees the new.
  struct stat status {};
  if (lstat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode)) unlink(path.c_str());
  Descriptor file{open(path.c_str(), kFlags | O_TRUNC, kMode)};
  if (!file) return cannot_create(path);
  if (fstat(file.get(), &status) == 0 && S_ISREG(status.st_mode)) fchmod(file.get(), kMode);
  return LogFile{path, std::move(file)};
}

}  // namespace

Result<LogFile> create_log_file(const RecordOptions& options) {
  return options.log.empty() ? create_numbered(options.command.front()) : replace(options.log);
}

}  // namespace drec
