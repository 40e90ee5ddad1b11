// What a log says about itself. Each string may hold any bytes.
#pragma once

#include <string>
#include <vector>

namespace drec {

struct LogHeader {
  static constexpr std::size_t kMaxCpuFeatures = 1024;
  static constexpr std::size_t kMaxCpuFeatureBytes = 64;

  std::vector<std::string> command;
  std::string directory;
  std::string drec_version;
  std::string cpu;                          // The brand, for people.
  std::string cpu_level{};                  // Likewise.
  std::vector<std::string> cpu_features{};  // A replay needs these.

  bool operator==(const LogHeader&) const = default;
};

}  // namespace drec
