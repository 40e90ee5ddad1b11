// The owner of a shared mapping in this process.
#pragma once

#include <cstddef>
#include <utility>

#include "base/bytes.h"
#include "base/descriptor.h"

namespace drec {

class Mapping {
 public:
  static Result<Mapping> share(const Descriptor& file, std::size_t size);

  Mapping(Mapping&& other) noexcept : bytes_(std::exchange(other.bytes_, {})) {}
  Mapping& operator=(Mapping&&) = delete;
  ~Mapping();

  MutableByteView bytes() const { return bytes_; }

 private:
  explicit Mapping(MutableByteView bytes) : bytes_(bytes) {}

  MutableByteView bytes_;
};

}  // namespace drec
