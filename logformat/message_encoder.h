// Values as the Cap'n Proto messages of log.capnp.
#pragma once

#include <span>
#include <vector>

#include "drec/ending.h"
#include "logformat/content_hash.h"
#include "logformat/items.h"
#include "logformat/log_header.h"

namespace drec::logformat {

// Each result is valid until the next call.
class MessageEncoder {
 public:
  ByteView encode(const LogHeader& header);
  ByteView encode(std::span<const Item* const> items);
  ByteView encode(const Content& content);
  ByteView encode(const Ending& ending);

 private:
  template <typename Root, typename Fill>
  ByteView build(std::size_t variable_size, Fill fill);

  std::vector<std::uint64_t> arena_;  // Kept, so that its pages fault only once.
  std::size_t used_words_ = 0;
};

}  // namespace drec::logformat
