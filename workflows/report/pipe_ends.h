// Which of a process's descriptors are pipes that a guest made.
#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "logformat/decoded_call.h"

namespace drec::reporting {

struct PipeEnd {
  std::uint64_t pipe = 0;  // The event that made it.
  bool writes = false;

  PipeEnd other() const { return {pipe, !writes}; }
  bool operator==(const PipeEnd&) const = default;
};

class PipeEnds {
 public:
  void follow(const DecodedCall& call, std::uint64_t event);
  void follow_exec();

  std::optional<PipeEnd> at(std::uint64_t descriptor) const;
  bool holds(PipeEnd end) const;

 private:
  struct Entry {
    PipeEnd end;
    bool closes_on_exec = false;
  };

  void duplicate(std::uint32_t from, std::uint32_t to, bool closes_on_exec);
  void close_range(std::uint32_t first, std::uint32_t last, bool only_on_exec);

  std::map<std::uint32_t, Entry> entries_;
};

}  // namespace drec::reporting
