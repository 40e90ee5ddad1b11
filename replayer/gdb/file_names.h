// Under which names gdb finds the recorded programs and libraries.
//
// A file that this machine still has, byte for byte, goes by its path: gdb then reads it faster,
// and finds its debug links and its pretty printers. Any other goes by "target:" and its path,
// which makes gdb ask the server for it, whatever its sysroot. So nothing is ever unpacked to a
// folder, and gdb loads no script from the log: it does so only for local files.
#pragma once

#include <sys/stat.h>

#include <map>
#include <memory>
#include <string>

#include "replayer/gdb/modules.h"
#include "replayer/timeline/timeline.h"

namespace drec::gdb {

class FileNames {
 public:
  FileNames(Timeline& timeline, Modules& modules) : timeline_(timeline), modules_(modules) {}

  // Printable ASCII, for the file that was at `path`.
  std::string name_of(const std::string& path);
  std::string name_of(const Module& module);
  // The other way round. Null unless the log has the file.
  std::shared_ptr<const Descriptor> open(std::string name);

  // gdb looks for the loader under its sysroot, whatever the server calls it. So that may be this
  // machine's root only if the loader there is the recorded one.
  bool is_loader_local();
  bool has_opened_loader() const { return opened_loader_ == modules_.interpreter(); }

 private:
  struct Comparison {
    std::weak_ptr<const Descriptor> recorded;
    struct stat local {};
    bool is_same = false;
  };

  std::shared_ptr<const Descriptor> recorded_file(const std::string& path);
  std::string loader_path();
  bool is_at(const std::string& local_path, const std::string& recorded_path);

  Timeline& timeline_;
  Modules& modules_;
  std::map<std::string, std::string> escaped_paths_;
  std::map<std::string, Comparison> comparisons_;
  std::string opened_loader_;
};

}  // namespace drec::gdb
