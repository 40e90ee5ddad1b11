#include "logformat/piece_cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <tuple>
#include <vector>

namespace drec::logformat {
namespace {

// An entry is a checksum and then the stored bytes, which are a zstd frame if they are shorter than
// the plain ones. Other parts of drec may keep files of other names in the same folder.
constexpr std::string_view kPrefix = "piece-";
constexpr std::size_t kCheckSize = sizeof(std::uint64_t);

std::string name_of(Hash128 key) {
  return fmt::format("{}{:016x}{:016x}", kPrefix, key.high, key.low);
}

// The seed ties an entry to its name.
std::uint64_t check_of(Hash128 key, ByteView stored) { return checksum(stored, key.low); }

bool is_ours(const struct stat& status) { return status.st_uid == geteuid(); }

// Under sudo, HOME may be somebody else's, who could not remove what root left there.
void create_in_own_folder(const std::filesystem::path& folder) {
  struct stat parent {};
  if (stat(folder.parent_path().c_str(), &parent) != 0) return;
  if (is_ours(parent) || (parent.st_mode & S_ISVTX) != 0) mkdir(folder.c_str(), S_IRWXU);
}

Descriptor open_private_folder(const std::filesystem::path& path) {
  const auto open_folder = [&] {
    return Descriptor{open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
  };
  if (path.empty()) return {};
  Descriptor folder = open_folder();
  if (!folder) {
    create_in_own_folder(path.parent_path());
    create_in_own_folder(path);
    folder = open_folder();
  }
  struct stat status {};
  if (fstat(folder.get(), &status) != 0 || !is_ours(status)) return {};
  if ((status.st_mode & (S_IRWXG | S_IRWXO)) != 0) return {};
  return folder;
}

}  // namespace

std::filesystem::path PieceCache::default_folder() {
  if (const char* cache = std::getenv("XDG_CACHE_HOME"); cache != nullptr && cache[0] == '/') {
    return std::filesystem::path{cache} / "drec";
  }
  if (const char* home = std::getenv("HOME"); home != nullptr && home[0] == '/') {
    return std::filesystem::path{home} / ".cache" / "drec";
  }
  return {};
}

PieceCache::PieceCache(std::filesystem::path folder, std::uint64_t capacity)
    : path_(std::move(folder)), capacity_(capacity) {}

bool PieceCache::is_usable() {
  if (!folder_) folder_ = open_private_folder(path_);
  return static_cast<bool>(*folder_);
}

std::optional<Payload> PieceCache::find(Hash128 key, std::size_t plain_size) {
  if (!is_usable()) return std::nullopt;
  const Descriptor file{
      openat(folder_->get(), name_of(key).c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK)};
  if (!file) return std::nullopt;
  const MutableByteView entry = entry_.take(kCheckSize + plain_size);
  const Result<std::size_t> size = file.read_at(0, entry);
  if (!size || *size <= kCheckSize) return std::nullopt;

  const ByteView stored = entry.subspan(kCheckSize, *size - kCheckSize);
  const std::uint64_t check = check_of(key, stored);
  if (std::memcmp(entry.data(), &check, kCheckSize) != 0) return std::nullopt;
  return Payload{stored.size() < plain_size ? Codec::kZstd : Codec::kNone, stored, plain_size};
}

void PieceCache::store(Hash128 key, const Payload& payload) {
  if (!is_usable()) return;
  const int folder = folder_->get();
  const std::string name = name_of(key);
  // What a killed run leaves under this name is trimmed like any entry.
  const std::string temporary = fmt::format("{}.{}", name, gettid());
  const Descriptor file{openat(folder, temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                               S_IRUSR | S_IWUSR)};
  if (!file) return;
  if (file.write_at(0, bytes_of(check_of(key, payload.stored))) &&
      file.write_at(kCheckSize, payload.stored) &&
      renameat(folder, temporary.c_str(), folder, name.c_str()) == 0) {
    stored_bytes_ += kCheckSize + payload.stored.size();
  } else {
    unlinkat(folder, temporary.c_str(), 0);
  }
}

void PieceCache::trim() {
  if (stored_bytes_ == 0) return;
  const auto close_listing = [](DIR* listing) { closedir(listing); };
  const std::unique_ptr<DIR, decltype(close_listing)> listing{opendir(path_.c_str())};
  if (!listing) return;

  std::vector<std::tuple<time_t, long, std::uint64_t, std::string>> entries;
  std::uint64_t total = 0;
  while (const dirent* entry = readdir(listing.get())) {
    struct stat status {};
    if (!std::string_view{entry->d_name}.starts_with(kPrefix) ||
        fstatat(folder_->get(), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0) {
      continue;
    }
    entries.emplace_back(status.st_mtim.tv_sec, status.st_mtim.tv_nsec, status.st_size,
                         entry->d_name);
    total += status.st_size;
  }
  std::ranges::sort(entries);
  for (const auto& [seconds, nanoseconds, size, name] : entries) {
    if (total <= capacity_) break;
    unlinkat(folder_->get(), name.c_str(), 0);
    total -= size;
  }
}

}  // namespace drec::logformat
