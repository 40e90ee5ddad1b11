// The one hash of a recording's whole process tree.
#pragma once

#include <filesystem>
#include <set>
#include <string>

#include "base/hash_slots.h"
#include "drec/result.h"

namespace drec {

struct Coverage {
  BySlotKind<bool> slots{};
  std::set<std::string> plain_programs;
};

// Adds to `coverage`. It replays the log only if a plain program has printed something.
Result<std::uint64_t> hash_tree(const std::filesystem::path& log, bool may_handle_sigsegv,
                                Coverage& coverage);

}  // namespace drec
