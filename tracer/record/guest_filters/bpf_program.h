// Classic BPF, as far as seccomp allows it.
#pragma once

#include <linux/filter.h>
#include <linux/seccomp.h>

#include <cstdint>
#include <optional>
#include <vector>

namespace drec {

class BpfProgram {
 public:
  // Nothing if the kernel would refuse it.
  static std::optional<BpfProgram> check(std::vector<sock_filter> code);

  std::size_t size() const { return code_.size(); }

  // Nothing if it looks beyond the first `known_bytes` of the data.
  std::optional<std::uint32_t> run(const seccomp_data& data,
                                   std::size_t known_bytes = sizeof(seccomp_data)) const;

 private:
  explicit BpfProgram(std::vector<sock_filter> code) : code_(std::move(code)) {}

  std::vector<sock_filter> code_;
};

}  // namespace drec
