// Small inputs with the variety of a real recording.
#pragma once

#include <filesystem>
#include <vector>

#include "base/bytes.h"
#include "drec/result.h"

namespace drec::fuzz {

struct Seeds {
  Bytes log;                   // A few items of each kind, with their data and files cut short.
  std::vector<Bytes> records;  // One for each system call.
};

Result<Seeds> make_seeds(const std::filesystem::path& recording);

}  // namespace drec::fuzz
