#include "cli/usage/newest_log.h"

#include <optional>
#include <utility>

namespace drec::cli {

Result<std::filesystem::path> find_newest_log() {
  namespace fs = std::filesystem;
  std::optional<std::pair<fs::file_time_type, fs::path>> newest;
  std::error_code error;
  for (fs::directory_iterator entry{".", error}, end; entry != end; entry.increment(error)) {
    std::error_code vanished;
    if (entry->path().extension() != ".drec" || !entry->is_regular_file(vanished)) continue;
    std::pair candidate{entry->last_write_time(vanished), entry->path().filename()};
    if (!vanished && (!newest || candidate > *newest)) newest = std::move(candidate);
  }
  if (error) return Error{ErrorKind::kFailed, "cannot list this folder: " + error.message()};
  if (!newest) {
    return Error{ErrorKind::kInvalidArgument,
                 "there is no *.drec in this folder; name a log, or make one with drec record"};
  }
  return newest->second;
}

}  // namespace drec::cli
