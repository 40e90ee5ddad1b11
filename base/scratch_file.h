// Files that leave nothing behind, however drec ends.
#pragma once

#include <string>

#include "base/descriptor.h"

namespace drec {

// In $TMPDIR, or else in memory. It has no name.
Result<Descriptor> create_scratch_file();

// By which this process can open the file anew.
std::string path_to(const Descriptor& file);

}  // namespace drec
