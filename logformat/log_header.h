// What a log says about itself. Each string may hold any bytes.
#pragma once

#include <string>
#include <vector>

namespace drec {

struct LogHeader {
  std::vector<std::string> command;
  std::string directory;
  std::string drec_version;
  std::string cpu;  // The brand, for people.

  bool operator==(const LogHeader&) const = default;
};

}  // namespace drec
