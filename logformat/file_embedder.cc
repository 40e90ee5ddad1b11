#include "logformat/file_embedder.h"

#include <elf.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "base/address.h"
#include "base/error.h"

namespace drec::logformat {
namespace {

constexpr std::uint64_t kPieceSize = 256 << 10;
constexpr off_t kSmallestCachedFile = 16 << 10;
// Short runs always end in a hurry. Without this allowance they would never fill the cache.
constexpr std::uint64_t kCachedInAHurry = 4 << 20;

bool is_elf(const Descriptor& file) {
  std::array<std::uint8_t, SELFMAG> magic{};
  return file.read_at(0, magic) && std::memcmp(magic.data(), ELFMAG, SELFMAG) == 0;
}

// A memfd has no links, and its mode means nothing.
bool is_public_program(const FileToEmbed& file) {
  const struct stat& status = file.status;
  if (!S_ISREG(status.st_mode) || (status.st_mode & S_IROTH) == 0 || status.st_nlink == 0 ||
      status.st_size < kSmallestCachedFile) {
    return false;
  }
  return is_elf(file.descriptor);
}

bool has_changed(const FileToEmbed& file) {
  struct stat now {};
  return fstat(file.descriptor.get(), &now) != 0 || now.st_size != file.status.st_size ||
         now.st_mtim.tv_sec != file.status.st_mtim.tv_sec ||
         now.st_mtim.tv_nsec != file.status.st_mtim.tv_nsec;
}

// The first whole pages of data from `offset` on, as a start and an end. Both are at most `size`.
std::pair<std::uint64_t, std::uint64_t> find_extent(const Descriptor& file, std::uint64_t offset,
                                                    std::uint64_t size) {
  const off_t data = lseek(file.get(), static_cast<off_t>(offset), SEEK_DATA);
  if (data < 0) return {errno == ENXIO ? size : offset, size};
  const off_t hole = lseek(file.get(), data, SEEK_HOLE);
  const std::uint64_t start = std::clamp<std::uint64_t>(data & ~(kPageSize - 1), offset, size);
  const std::uint64_t end = hole < 0 ? size : std::min(size, round_up_to_page(hole));
  return {start, end > start ? end : size};
}

}  // namespace

bool is_likely_to_last(const Descriptor& file) {
  struct stat status {};
  return (fstat(file.get(), &status) == 0 && has_settled(status)) || is_elf(file);
}

Result<FileEmbedder::Progress> FileEmbedder::step(const FileToEmbed& file, Effort effort) {
  if (!pass_) {
    if (const auto known = unchanging_.find(version_of(file.status)); known != unchanging_.end()) {
      DREC_TRY(write_content(file, known->second));
      return Progress::kEmbedded;
    }
    // Equal bytes need an equal size, so most files are read only once.
    begin_pass(file, !stored_.contains(file.status.st_size));
  }

  const ByteView piece = read_piece(file);
  if (piece.empty()) return end_pass(file);
  const Hash128 hash = hash_pages(pass_->offset, piece);
  pass_->hash = pass_->hash + hash;
  if (pass_->stores && !first_data_run(piece).empty()) {
    DREC_TRY(chunks_.write(
        {.kind = ChunkKind::kPiece, .subject = raw(file.content), .number = pass_->offset},
        compress_piece(piece, hash, effort)));
  }
  pass_->offset += piece.size();
  return Progress::kUnfinished;
}

void FileEmbedder::begin_pass(const FileToEmbed& file, bool stores) {
  pass_ = Pass{.stores = stores,
               .public_program = is_public_program(file),
               .settled = has_settled(file.status)};
}

// Empty at the end. The file may shrink meanwhile, so it is never mapped.
ByteView FileEmbedder::read_piece(const FileToEmbed& file) {
  const auto size = static_cast<std::uint64_t>(file.status.st_size);
  Pass& pass = *pass_;
  if (pass.incomplete || pass.offset >= size) return {};
  if (pass.offset >= pass.data_end) {
    std::tie(pass.offset, pass.data_end) = find_extent(file.descriptor, pass.offset, size);
  }
  const MutableByteView piece =
      piece_.take(kPieceSize).first(std::min(kPieceSize, pass.data_end - pass.offset));
  const Result<std::size_t> count = file.descriptor.read_at(pass.offset, piece);
  const std::size_t valid = count ? *count : 0;
  pass.incomplete = valid < piece.size();
  std::ranges::fill(piece.subspan(valid), 0);
  return piece;
}

Payload FileEmbedder::compress_piece(ByteView piece, Hash128 hash, Effort effort) {
  if (!pass_->public_program || !cache_.is_usable()) return compressor_.compress(piece, effort);
  // The hash alone says nothing about the zeros at either end.
  const Hash128 key = hash + wide_checksum(bytes_of(std::array{pass_->offset, piece.size()}), 0);
  if (const std::optional<Payload> cached = cache_.find(key, piece.size())) return *cached;

  if (effort < Effort::kNormal) cached_in_a_hurry_ += piece.size();
  if (!cache_.accepts_more() ||
      (effort < Effort::kNormal && cached_in_a_hurry_ > kCachedInAHurry)) {
    return compressor_.compress(piece, effort);
  }
  const Payload payload = compressor_.compress(piece, Effort::kThorough);
  cache_.store(key, payload);
  return payload;
}

Result<FileEmbedder::Progress> FileEmbedder::end_pass(const FileToEmbed& file) {
  const auto size = static_cast<std::uint64_t>(file.status.st_size);
  Content content{size, pass_->hash, file.content};
  std::map<Hash128, ContentId>& of_this_size = stored_[size];
  if (pass_->stores) {
    of_this_size.emplace(content.hash, file.content);
  } else if (const auto equal = of_this_size.find(content.hash); equal != of_this_size.end()) {
    content.stored_as = equal->second;
  } else {
    begin_pass(file, true);
    return Progress::kUnfinished;
  }

  const bool changed = pass_->incomplete || has_changed(file);
  // Stores through a shared mapping need not touch the timestamps, so those of data prove nothing.
  if (!changed && pass_->settled && pass_->public_program) {
    unchanging_.emplace(version_of(file.status), content);
  }
  pass_.reset();
  DREC_TRY(write_content(file, content));
  return changed ? Progress::kEmbeddedButChanged : Progress::kEmbedded;
}

Result<> FileEmbedder::write_content(const FileToEmbed& file, const Content& content) {
  return chunks_.write({.kind = ChunkKind::kContent, .subject = raw(file.content)},
                       Payload::uncompressed(encoder_.encode(content)));
}

}  // namespace drec::logformat
