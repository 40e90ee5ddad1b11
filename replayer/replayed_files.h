// The files that the guest mapped, as files in memory that the replay owns. The kernel then keeps
// all views of one file aliased, as it did while recording.
#pragma once

#include <map>
#include <string>

#include "base/descriptor.h"
#include "logformat/log_reader.h"

namespace drec {

struct ReplayedFile {
  Descriptor descriptor;
  std::string path;  // Where it was when recorded.
};

class ReplayedFiles {
 public:
  // False if the log has lost the file's bytes.
  Result<bool> open(const item::OpenFile& change, LogReader& log);
  Result<> write(const item::WriteFile& change) const;
  Result<> resize(const item::ResizeFile& change) const;
  Result<> clear(const item::ClearFile& change) const;
  void close(FileId id) { files_.erase(id); }

  const ReplayedFile* find(FileId id) const;
  // For an id that the log names: that it is not open means a bad log.
  Result<const Descriptor*> descriptor_of(FileId id) const;

 private:
  std::map<FileId, ReplayedFile> files_;
};

}  // namespace drec
