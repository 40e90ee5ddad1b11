// The owner of a file descriptor.
#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include "base/bytes.h"
#include "drec/result.h"

namespace drec {

// Its descriptors close on exec and are never 0, 1 or 2: a guest whose stdout was closed must find
// it closed, and drec's messages must not end up in a log.
class Descriptor {
 public:
  Descriptor() = default;
  // Takes over what a system call returned, which may be -1. Keeps errno.
  explicit Descriptor(int number);
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  Descriptor(const Descriptor&) = delete;
  ~Descriptor();

  static Result<Descriptor> open(const std::string& path, int flags, unsigned mode = 0);
  static Result<Descriptor> create_in_memory(const char* name);

  explicit operator bool() const { return number_ >= 0; }
  int get() const { return number_; }

  Result<Descriptor> duplicate() const;
  Result<std::uint64_t> size() const;
  Result<> resize(std::uint64_t size) const;
  // Fills `out` unless the file ends first. Returns the count.
  Result<std::size_t> read_at(std::uint64_t offset, MutableByteView out) const;
  Result<> write_at(std::uint64_t offset, ByteView bytes) const;

 private:
  int number_ = -1;
};

// For the small files of /proc, which do not know their size.
Result<std::string> read_whole_file(const std::string& path);

}  // namespace drec
