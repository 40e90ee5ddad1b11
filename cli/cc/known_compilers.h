// Which compiler a command names.
#pragma once

#include <string>

#include "drec/detail/instrument.h"
#include "drec/result.h"

namespace drec::cli {

// By its name, with any target before it and any version behind it, or by that of a link's target.
Result<Compiler> identify_compiler(const std::string& command);

}  // namespace drec::cli
