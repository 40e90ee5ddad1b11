// Checked values from the Cap'n Proto messages of log.capnp. A message must be aligned to 8 bytes.
#pragma once

#include <vector>

#include "drec/ending.h"
#include "logformat/content_hash.h"
#include "logformat/items.h"
#include "logformat/log_header.h"

namespace drec::logformat {

Result<LogHeader> decode_header(ByteView message);
Result<std::vector<Item>> decode_items(ByteView message);
Result<Content> decode_content(ByteView message);
Result<Ending> decode_ending(ByteView message);

}  // namespace drec::logformat
