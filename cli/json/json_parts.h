// The pieces of JSON that several commands print. It is slow to compile: include it sparingly.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

#include "drec/diff.h"
#include "drec/ending.h"
#include "drec/replay.h"

namespace drec::cli {

using Json = nlohmann::ordered_json;

// As json.h says.
std::string to_line(const Json& value);

template <typename T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

Json null_if_empty(const std::string& text);
Json exit_status_of(const std::optional<Ending>& ending);
Json json_of(const StackFrame& frame);
Json json_of(const std::vector<StackFrame>& stack);
Json json_of(const Difference& difference);

}  // namespace drec::cli
