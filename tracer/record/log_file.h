// Creating the file that a recording goes to.
#pragma once

#include <filesystem>

#include "base/descriptor.h"
#include "drec/record.h"

namespace drec {

struct LogFile {
  std::filesystem::path path;
  Descriptor descriptor;
};

// Only its owner may read it: a log holds all that the guest read, secrets too.
Result<LogFile> create_log_file(const RecordOptions& options);

}  // namespace drec
