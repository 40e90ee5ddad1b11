// A log without its checksums, its compression and its index, so that tests can forge any.
#pragma once

#include <functional>
#include <vector>

#include "logformat/chunk.h"
#include "logformat/message_encoder.h"

namespace drec::test {

struct OpenedChunk {
  logformat::ChunkHead head;  // Its sizes and checks mean nothing.
  Bytes plain;
};

using OpenedLog = std::vector<OpenedChunk>;

template <typename T>
Bytes message_of(const T& value) {
  logformat::MessageEncoder encoder;
  const ByteView message = encoder.encode(value);
  return {message.begin(), message.end()};
}

OpenedChunk chunk_of_items(StreamId stream, const std::vector<Item>& items);

// Takes any bytes, and keeps the chunks that it can make out.
OpenedLog open_up(ByteView file);

// May change each chunk's head, and then its stored payload, before the checksums are taken.
using Tamper = std::function<void(logformat::ChunkHead& head, MutableByteView stored)>;

// With an index, and with checksums that are right whatever the chunks hold.
Bytes seal(const OpenedLog& log, const Tamper& tamper = {});

}  // namespace drec::test
