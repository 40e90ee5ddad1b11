#include "logformat/compressor.h"

namespace drec::logformat {
namespace {

constexpr int kFastLevel = -5;
constexpr int kNormalLevel = 1;
constexpr int kThoroughLevel = 3;
constexpr std::size_t kSampleSize = 8192;
constexpr std::size_t kUniformRatio = 32;

}  // namespace

Payload Compressor::compress(ByteView plain, Effort effort) {
  if (effort == Effort::kThorough) return compress_at(plain, kThoroughLevel);
  if (effort == Effort::kNormal) return compress_at(plain, kNormalLevel);
  if (effort == Effort::kFast || looks_uniform(plain)) return compress_at(plain, kFastLevel);
  return Payload::uncompressed(plain);
}

Payload Compressor::compress(ByteView plain, const ZSTD_CDict& dictionary) {
  if (!context_) return Payload::uncompressed(plain);
  const MutableByteView out = output_.take(ZSTD_compressBound(plain.size()));
  const std::size_t size = ZSTD_compress_usingCDict(context_.get(), out.data(), out.size(),
                                                    plain.data(), plain.size(), &dictionary);
  if (ZSTD_isError(size) || size >= plain.size()) return Payload::uncompressed(plain);
  return {Codec::kZstdWithDictionary, out.first(size), plain.size()};
}

Payload Compressor::compress_at(ByteView plain, int level) {
  if (!context_) return Payload::uncompressed(plain);
  const MutableByteView out = output_.take(ZSTD_compressBound(plain.size()));
  const std::size_t size =
      ZSTD_compressCCtx(context_.get(), out.data(), out.size(), plain.data(), plain.size(), level);
  if (ZSTD_isError(size) || size >= plain.size()) return Payload::uncompressed(plain);
  return {Codec::kZstd, out.first(size), plain.size()};
}

// Zeros and the like take less time to compress than to write.
bool Compressor::looks_uniform(ByteView plain) {
  if (plain.size() < 2 * kSampleSize) return false;
  const ByteView sample = plain.subspan(plain.size() / 2, kSampleSize);
  return compress_at(sample, kFastLevel).stored.size() < kSampleSize / kUniformRatio;
}

}  // namespace drec::logformat
