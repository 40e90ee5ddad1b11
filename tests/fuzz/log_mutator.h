// Changes a log at any of its levels, and mends the levels around the change.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/bytes.h"

namespace drec::fuzz {

// As LLVMFuzzerMutate: changes the first `size` bytes, and returns their new count.
using MutateBytes = std::size_t (*)(std::uint8_t* bytes, std::size_t size, std::size_t most);

Bytes mutate_log(ByteView file, std::uint64_t seed, MutateBytes mutate_bytes);

// `file` with a chunk of `other`.
Bytes cross_logs(ByteView file, ByteView other, std::uint64_t seed);

}  // namespace drec::fuzz
