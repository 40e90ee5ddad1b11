#include "base/scratch_file.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <filesystem>

namespace drec {

Result<Descriptor> create_scratch_file() {
  std::error_code ignored;
  Result<Descriptor> file =
      Descriptor::open(std::filesystem::temp_directory_path(ignored), O_TMPFILE | O_RDWR, 0600);
  if (file) return file;
  return Descriptor::create_in_memory("drec");
}

std::string path_to(const Descriptor& file) { return fmt::format("/proc/self/fd/{}", file.get()); }

}  // namespace drec
