// How `drec debug` prepares gdb. Nothing in this folder is part of the API.
#pragma once

#include <string>

#include "drec/debug.h"

namespace drec {

/// For gdb to run before it connects. A bad log or bad options fail as they would in serve_gdb.
Result<std::string> gdb_script(const std::filesystem::path& log, const DebugOptions& options = {});

}  // namespace drec
