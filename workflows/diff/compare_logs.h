// The first difference between two logs, with all that explains it.
#pragma once

#include <array>

#include "drec/diff.h"

namespace drec {

struct CompareOptions {
  bool may_handle_sigsegv = false;
  bool only_what_is_hashed = false;  // By `drec hash`.
};

Result<Diff> compare_logs(const std::array<std::filesystem::path, 2>& logs,
                          const CompareOptions& options);

}  // namespace drec
