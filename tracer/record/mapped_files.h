// The files that guests map: embedded once, and watched for writes from then on.
#pragma once

#include <sys/stat.h>

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/descriptor.h"
#include "logformat/log_writer.h"
#include "preload/descriptor_classes.h"
#include "tracer/control/code/code_file.h"
#include "tracer/record/warnings.h"

namespace drec {

inline FileIdentity identity_of(const struct stat& status) {
  return {status.st_dev, status.st_ino};
}

struct MappedFile : std::enable_shared_from_this<MappedFile> {
  FileId id{};
  ContentId content{};
  FileIdentity identity;
  std::string path;
  Descriptor descriptor;
  std::uint64_t size = 0;  // As the log has it by now.
  timespec modified{};     // When it was embedded.
  bool live = false;       // A guest may write to it.
  bool copied = false;     // `descriptor` is a copy of what could not be opened.
  std::optional<CodeFile> code;
  std::map<std::pair<std::uint64_t, std::uint64_t>, CodeFile::Findings>
      scans;  // By offset and size.
  // The offsets of the calls that have proved hot, by the program that made them.
  std::map<std::string, std::set<std::uint64_t>> hot_sites;
  bool was_mapped_shared = false;

  // The address spaces that have opened it: those that are alive, and all.
  std::uint64_t users = 0;
  std::uint64_t users_ever = 0;
  std::uint64_t users_at_cleanup = 1;

  void note_user() {
    ++users;
    ++users_ever;
  }
  const Descriptor* original() const { return copied ? nullptr : &descriptor; }
};

class MappedFiles {
 public:
  MappedFiles(LogWriter& log, Warnings& warnings) : log_(log), warnings_(warnings) {}

  MappedFile& at(FileId id) { return *files_.at(id); }
  MappedFile* find(FileIdentity identity);
  // The same, unless something outside the recording has changed the file since it was embedded.
  MappedFile* find_unchanged(FileIdentity identity);

  // Starts to embed a file, which from now on is known by `identity`.
  Result<MappedFile*> add(Descriptor descriptor, FileIdentity identity, std::string path);

  // Call once it is embedded, and before a guest can change it.
  void make_live(MappedFile& file);

  // Whether so many have been added that it is time for find_stale().
  bool is_crowded() const;
  // Those that are not `mapped`, that nobody holds, and that have found no new user of late.
  std::vector<FileId> find_stale(const std::set<FileId>& mapped);
  void forget(FileId id);

  void warn_about_outside_changes();

 private:
  void warn_if_changed(const MappedFile& file);
  void warn_changed(const std::string& path);

  LogWriter& log_;
  Warnings& warnings_;
  std::map<FileId, std::shared_ptr<MappedFile>> files_;
  std::map<FileIdentity, FileId> by_identity_;
  std::uint32_t next_id_ = 0;
  std::size_t next_cleanup_ = 0;
};

}  // namespace drec
