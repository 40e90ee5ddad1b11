// The first difference between two logs, with all that explains it.
#pragma once

#include <array>

#include "drec/diff.h"
#include "workflows/diff/split.h"

namespace drec {

struct LogComparison {
  bool may_handle_sigsegv = false;
  Strictness strictness = Strictness::kForgiving;
};

Result<Diff> compare_logs(const std::array<std::filesystem::path, 2>& logs,
                          const LogComparison& options);

}  // namespace drec
