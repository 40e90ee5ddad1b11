// The files that the guest mapped, as files in memory that the replay owns. The kernel then keeps
// all views of one file aliased, as it did while recording. For any number of threads.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "base/descriptor.h"
#include "logformat/log_reader.h"
#include "replayer/content_supply.h"

namespace drec {

struct ReplayedFile {
  Descriptor descriptor;
  std::string path;  // Where it was when recorded.
};

class ReplayedFiles {
 public:
  explicit ReplayedFiles(LogReader& log) : contents_(log) {}

  // False if the log has lost the file's bytes.
  Result<bool> open(const item::OpenFile& change);
  Result<> write(const item::WriteFile& change) const;
  Result<> resize(const item::ResizeFile& change) const;
  Result<> clear(const item::ClearFile& change) const;
  void close(FileId id);

  std::shared_ptr<const ReplayedFile> find(FileId id) const;
  // For an id that the log names: that it is not open means a bad log.
  Result<std::shared_ptr<const Descriptor>> descriptor_of(FileId id) const;

 private:
  struct Entry {
    std::mutex extracting;
    std::shared_ptr<const ReplayedFile> file;  // Changes under both locks.
  };

  ContentSupply contents_;
  mutable std::mutex mutex_;
  std::map<FileId, std::shared_ptr<Entry>> files_;
};

}  // namespace drec
