// Reads a file that may be damaged or may shrink. A failure looks like the end of the file.
#pragma once

#include <cstdint>
#include <cstring>
#include <optional>

#include "base/bytes.h"
#include "base/descriptor.h"

namespace drec {

// Offsets in a file or, where it says so, addresses.
struct CodeRange {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;

  std::uint64_t size() const { return end - begin; }
  bool contains(std::uint64_t position) const { return begin <= position && position < end; }
};

class FileReader {
 public:
  explicit FileReader(const Descriptor& file);

  // The part of this range that the file had when it was opened.
  CodeRange clip(std::uint64_t offset, std::uint64_t size) const;

  Bytes read(std::uint64_t offset, std::uint64_t size) const;

  // Valid until the next call. Small reads that lie close together share one system call.
  ByteView view(std::uint64_t offset, std::uint64_t size);

  template <typename T>
  std::optional<T> value_at(std::uint64_t offset) {
    const ByteView bytes = view(offset, sizeof(T));
    if (bytes.size() < sizeof(T)) return std::nullopt;
    T value;
    std::memcpy(&value, bytes.data(), sizeof value);
    return value;
  }

 private:
  CodeRange fill(CodeRange range, Bytes& buffer) const;

  const Descriptor* file_;
  std::uint64_t size_ = 0;
  Bytes buffer_;
  CodeRange buffered_;
};

}  // namespace drec
