// A comparison as JSON, in the manner of json.h.
#pragma once

#include <string>

#include "drec/compare.h"

namespace drec::cli {

std::string json_line(const Comparison& comparison);

}  // namespace drec::cli
