// Values as the bytes of a ledger's entry. A type takes part by a function `serialize`.
#pragma once

#include <cereal/archives/binary.hpp>
#include <cereal/types/chrono.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/vector.hpp>
#include <sstream>
#include <string>

#include "drec/ending.h"
#include "drec/replay.h"

namespace drec {

template <typename Archive>
void serialize(Archive& archive, Ending& ending) {
  archive(ending.kind, ending.code, ending.reason);
}

template <typename Archive>
void serialize(Archive& archive, StackFrame& frame) {
  archive(frame.function, frame.file, frame.line, frame.module, frame.offset);
}

template <typename... Values>
std::string encode(const Values&... values) {
  std::ostringstream bytes;
  cereal::BinaryOutputArchive{bytes}(values...);
  return std::move(bytes).str();
}

template <typename Value>
Result<Value> decode(const std::string& entry) {
  std::istringstream bytes{entry};
  Value value{};
  try {
    cereal::BinaryInputArchive{bytes}(value);
  } catch (const std::exception&) {
    return Error{ErrorKind::kFailed, "a ledger of results is damaged; run its command again"};
  }
  return value;
}

}  // namespace drec
