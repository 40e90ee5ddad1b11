// Which release this is. The build reads the numbers from here.
#pragma once

#include <string_view>

#define DREC_VERSION_MAJOR 0
#define DREC_VERSION_MINOR 1
#define DREC_VERSION_PATCH 0

namespace drec {

/// The library's version, as MAJOR.MINOR.PATCH.
std::string_view version();

}  // namespace drec
