#include "logformat/chunk.h"

#include <xxhash.h>
#ifdef DREC_XXHASH_DISPATCHES
#include <xxh_x86dispatch.h>  // The same hashes by the CPU's widest vectors.
#endif

#include <cstddef>

#include "base/error.h"

namespace drec::logformat {

std::uint64_t checksum(ByteView bytes, std::uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

Hash128 wide_checksum(ByteView bytes, std::uint64_t seed) {
  const XXH128_hash_t hash = XXH3_128bits_withSeed(bytes.data(), bytes.size(), seed);
  return {hash.low64, hash.high64};
}

std::uint64_t first_link() { return checksum(bytes_of(Preamble{})); }

std::uint64_t link_of(const ChunkHead& head, std::uint64_t previous_link) {
  return checksum(bytes_of(head).first(offsetof(ChunkHead, link)), previous_link);
}

Error invalid_log(std::string_view what) {
  return make_error(ErrorKind::kBadLog, "the log is invalid ({}); record it again", what);
}

Error needs_newer_drec(std::string_view what) {
  return make_error(ErrorKind::kBadLog, "the log has {}; a newer drec is needed to read it", what);
}

Error past_limit(std::uint64_t limit, std::string_view of_what) {
  return invalid_log(fmt::format("it passes the limit of {} {}", limit, of_what));
}

}  // namespace drec::logformat
