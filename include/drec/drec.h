// The whole public API.
#pragma once

#include <string_view>

#include "drec/ending.h"
#include "drec/log.h"
#include "drec/record.h"
#include "drec/replay.h"
#include "drec/result.h"

namespace drec {

/// The library's version, as MAJOR.MINOR.PATCH.
std::string_view version();

}  // namespace drec
