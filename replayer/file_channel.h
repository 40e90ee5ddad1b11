// The socket over which host processes get the files that they map. With it they need no call that
// takes a path, which their filter could not look into.
#pragma once

#include <sys/socket.h>

#include <array>
#include <memory>
#include <mutex>

#include "base/address.h"
#include "base/descriptor.h"

namespace drec {

// All the descriptors that a host can use. The second is open only while a file is being mapped.
inline constexpr int kHostChannel = 0;
inline constexpr int kHostFile = 1;

class FileChannel {
 public:
  struct Ends {
    std::shared_ptr<FileChannel> channel;
    Descriptor for_host;
  };
  static Result<Ends> create();

  // A fork has its parent's end. This keeps the others off until a host has taken what was sent.
  [[nodiscard]] std::unique_lock<std::mutex> reserve() { return std::unique_lock{mutex_}; }

  Result<> send(const Descriptor& file) const;

  // What recvmsg needs to take one file, for a host that has it at `address`.
  struct Envelope {
    msghdr header;
    alignas(cmsghdr) std::array<std::uint8_t, CMSG_SPACE(sizeof(int))> control;
  };
  static Envelope envelope_at(GuestAddress address);

 private:
  Descriptor socket_;
  std::mutex mutex_;
};

}  // namespace drec
