// From a command to what exec is given, as a shell would get there.
#pragma once

#include <string>
#include <vector>

#include "drec/record.h"

namespace drec {

struct Program {
  std::string path;
  std::vector<std::string> arguments;
};

Result<Program> find_program(const RecordOptions& options,
                             const std::vector<std::string>& environment);

}  // namespace drec
