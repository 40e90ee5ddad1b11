// A folder of which each run gets a fresh copy to start in.
#pragma once

#include <sys/stat.h>

#include <filesystem>
#include <vector>

#include "base/scratch_folder.h"
#include "drec/record.h"

namespace drec {

class Sandbox {
 public:
  // Lists the folder once. `left_out` may lie in it.
  static Result<Sandbox> open(const std::filesystem::path& folder,
                              const std::filesystem::path& left_out);

  // Makes `run` start in a new copy. A program that is named by a relative path is the copy's, if
  // that has it, and otherwise the current folder's. One in the sandbox is never run from there.
  // From any thread.
  Result<ScratchFolder> copy_for(RecordOptions& run) const;

 private:
  struct Entry {
    std::filesystem::path name;  // Within the folder.
    struct stat status;
  };

  std::filesystem::path find_program(const std::filesystem::path& name,
                                     const std::filesystem::path& root) const;
  Result<> copy(const Entry& entry, const std::filesystem::path& root) const;

  std::filesystem::path folder_;
  std::vector<Entry> entries_;  // A folder comes before what it holds.
};

}  // namespace drec
