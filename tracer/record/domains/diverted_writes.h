// A call that sleeps while another task has the turn must not write to the guest's memory, since a
// replay could not tell when it did. It writes to spare memory, and the bytes come back under the
// turn.
#pragma once

#include <optional>
#include <vector>

#include "base/bytes.h"
#include "syscalls/guest_memory.h"
#include "syscalls/table.h"
#include "tracer/control/remote_memory.h"
#include "tracer/record/domains/spare_memory.h"

namespace drec {

class DivertedWrites {
 public:
  // A piece of the guest's memory, and its stand-in.
  struct Part {
    GuestAddress original;
    Range spare;
    // Empty for a buffer that the result counts. Otherwise the bytes that change are brought back.
    Bytes before;
  };

  // How much spare memory the call would take.
  static std::uint64_t size_for(const Call& call, const RemoteMemory& memory);
  // Nothing if there is no room. A shorter buffer will not do: it would cut a datagram.
  static std::optional<DivertedWrites> arrange(const Call& call, LiveTid task,
                                               const RemoteMemory& memory, SpareMemory& spare);

  // What the kernel is to run.
  const Call& call() const { return call_; }

  // Returns the call's result, which is EFAULT if the guest's memory would not take the bytes.
  std::int64_t bring_back(std::int64_t result, LiveTid task, const RemoteMemory& memory);

 private:
  DivertedWrites() = default;

  Call call_;
  Capacities capacities_{};
  std::vector<Part> parts_;  // In order of their spare addresses.
  SpareMemory::Piece memory_;
};

}  // namespace drec
