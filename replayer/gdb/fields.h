// Reads the fields of a payload from left to right.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/address.h"
#include "replayer/gdb/requests.h"

namespace drec::gdb {

// A field that is not as expected reads as zero, and spoils the whole. So a parser checks only
// once.
class Fields {
 public:
  explicit Fields(std::string_view text) : rest_(text) {}

  bool has_more() const { return !spoiled_ && !rest_.empty(); }
  bool was_well_formed() const { return !spoiled_ && rest_.empty(); }
  void require(bool condition) { spoiled_ |= !condition; }

  // Passes `text` if that comes next.
  bool skip(std::string_view text);
  void expect(std::string_view text) { require(skip(text)); }

  // These end before the first byte of `ends`, or with the payload.
  std::string_view text(std::string_view ends = {});
  std::string hex_bytes(std::string_view ends = {});
  std::string binary_bytes();

  std::uint64_t number();
  std::uint64_t number_before(std::string_view separator);
  // "start,size"
  Range range();
  // "TID", "pPID" or "pPID.TID"
  ThreadChoice thread();

 private:
  std::string_view rest_;
  bool spoiled_ = false;
};

}  // namespace drec::gdb
