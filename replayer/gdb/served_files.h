// The files that gdb may read through the server: the recorded ones, the process's memory map, and
// separate debug files. No other file of this machine.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>

#include "replayer/gdb/file_names.h"
#include "replayer/gdb/requests.h"
#include "replayer/timeline/timeline.h"

namespace drec::gdb {

// Each call gives the reply.
class ServedFiles {
 public:
  ServedFiles(Timeline& timeline, FileNames& names) : timeline_(timeline), names_(names) {}

  std::string open(const request::OpenFile& request);
  std::string read(const request::ReadFile& request) const;
  std::string describe(const request::DescribeFile& request) const;
  std::string close(const request::CloseFile& request);

 private:
  Result<Descriptor> open_unrecorded(const std::string& name);

  Timeline& timeline_;
  FileNames& names_;
  std::map<std::uint64_t, std::shared_ptr<const Descriptor>> open_;
  std::uint64_t last_handle_ = 0;
};

}  // namespace drec::gdb
