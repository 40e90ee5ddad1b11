#include "logformat/item_dictionary.h"

#include <algorithm>

#include "base/error.h"

namespace drec::logformat {
namespace {

constexpr std::size_t kLargestSmallMessage = 64 << 10;
constexpr std::size_t kDictionarySize = 128 << 10;
// The lower levels index too little of a dictionary to find most of what it holds.
constexpr int kLevel = 3;
// A dictionary is kept until its chunks take this many times its size, in case it is of no use.
constexpr std::uint64_t kLifetime = 16;

static_assert(kDictionarySize <= kMaxDictionarySize);

}  // namespace

Payload ItemDictionary::compress(ByteView message, Effort effort) {
  if (message.size() > kLargestSmallMessage || effort == Effort::kNone) {
    return compressor_.compress(message, effort);
  }
  remember(message);
  const Payload payload =
      current_ ? compressor_.compress(message, *current_) : compressor_.compress(message, effort);
  stored_ += payload.stored.size();
  return payload;
}

Result<> ItemDictionary::renew(ChunkWriter& chunks) {
  if (stored_ < renewal_ || chunks.room() < kLifetime * kDictionarySize) return {};
  Bytes bytes;
  bytes.reserve(latest_size_);
  for (const Bytes& message : latest_) bytes.insert(bytes.end(), message.begin(), message.end());
  // A message starts with zeros, so zstd cannot mistake these for a dictionary in its own format.
  current_.reset(ZSTD_createCDict(bytes.data(), bytes.size(), kLevel));
  const Payload payload = compressor_.compress(bytes, Effort::kThorough);
  renewal_ = stored_ + std::max(kStoredBeforeFirst, kLifetime * payload.stored.size());
  return chunks.write({.kind = ChunkKind::kDictionary}, payload);
}

void ItemDictionary::remember(ByteView message) {
  latest_.emplace_back(message.begin(), message.end());
  for (latest_size_ += message.size(); latest_size_ > kDictionarySize; latest_.pop_front()) {
    latest_size_ -= latest_.front().size();
  }
}

}  // namespace drec::logformat
