#include "workflows/compare/input_files.h"

#include <fcntl.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "workflows/campaign/result_folder.h"
#include "workflows/conduct/running_hash.h"

namespace drec::comparing {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostFiles = 10'000'000;
constexpr std::uint64_t kMostBytes = std::uint64_t{256} << 20;

Result<std::vector<std::string>> list_paths(const fs::path& folder) {
  std::vector<std::string> paths;
  std::error_code error, ignored;
  fs::path at = folder;
  for (fs::recursive_directory_iterator next{folder, error}; !error && next != end(next);
       next.increment(error)) {
    at = next->path();
    if (!next->is_directory(ignored) || next->is_symlink(ignored)) {
      // A command would take the other for an option.
      paths.push_back(at.native().starts_with('-') ? "." / at : at);
    } else if (at.filename().native().starts_with('.') || fs::exists(ledger_in(at), ignored)) {
      next.disable_recursion_pending();
    }
    if (paths.size() > kMostFiles) {
      return make_error(ErrorKind::kInvalidArgument, "{} holds more than {} files; split it",
                        printable(folder.native()), kMostFiles);
    }
  }
  if (error) return system_failure("read the folder " + printable(at.native()), error.value());
  std::ranges::sort(paths);
  return paths;
}

Result<std::uint64_t> examine(const std::string& path) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (error) return system_failure("read " + printable(path), error.value());
  if (!fs::is_regular_file(status)) return failure("{} is no regular file", printable(path));
  return fingerprint_of(path);
}

}  // namespace

Result<InputFiles> list_input_files(const fs::path& folder, Herald& herald,
                                    const std::stop_token& stop) {
  InputFiles files;
  RunningHash all;
  for (std::string& path : DREC_TRY(list_paths(folder))) {
    if (stop.stop_requested()) return failure("stopped while reading the inputs");
    const Result<std::uint64_t> contents = examine(path);
    if (contents) {
      all.add(path).add(*contents);
      files.paths.push_back(std::move(path));
    } else {
      herald.warn("skipping an input: " + contents.error().message);
      ++files.skipped;
    }
  }
  if (files.paths.empty()) {
    return make_error(ErrorKind::kInvalidArgument,
                      "there are no {}inputs in {}; name a folder with one file for each",
                      files.skipped > 0 ? "usable " : "", printable(folder.native()));
  }
  files.fingerprint = all.value();
  return files;
}

Result<std::uint64_t> fingerprint_of(const fs::path& file) {
  const Descriptor source = DREC_TRY(Descriptor::open(file, O_RDONLY | O_NONBLOCK));
  if (DREC_TRY(source.size()) > kMostBytes) {
    return failure("{} is too large; the limit is {} MiB", printable(file.native()),
                   kMostBytes >> 20);
  }
  Bytes piece(std::size_t{64} << 10);
  RunningHash hash;
  for (std::uint64_t done = 0;; done += piece.size()) {
    const std::size_t count = DREC_TRY(source.read_at(done, piece));
    hash.add(ByteView{piece}.first(count));
    if (count < piece.size()) return hash.value();
  }
}

}  // namespace drec::comparing
