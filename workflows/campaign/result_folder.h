// Where a campaign keeps its ledger and its logs.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "base/descriptor.h"
#include "drec/result.h"

namespace drec {

std::filesystem::path ledger_in(const std::filesystem::path& folder);

// One campaign at a time may have it.
class ResultFolder {
 public:
  // Creates it if need be. If `folder` is empty, it is ./drec-KIND.N with the first free N.
  static Result<ResultFolder> open(const std::filesystem::path& folder, std::string_view kind);

  const std::filesystem::path& path() const { return path_; }

  // Copies the file to STEM.N.EXTENSION with the first free N, and returns that name. From any
  // thread.
  Result<std::string> keep(const Descriptor& file, std::string_view stem,
                           std::string_view extension = "drec") const;

  // If drec chose its name, and it holds no more than the ledger. True if it is gone.
  bool remove_if_unused() const;

 private:
  std::filesystem::path path_;
  bool is_named_by_drec_ = false;
  Descriptor lock_;
};

}  // namespace drec
