// Calls and results as text, in the manner of strace.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "base/address.h"
#include "syscalls/call.h"

namespace drec {

// "openat", or "syscall_1234" for an unknown number.
std::string call_name(std::uint32_t number);

// "ioctl request 0x5401", or the bare name of a call that has no requests.
std::string describe_request(const Call& call);

// What a call's argument pointed to.
struct KnownBytes {
  GuestAddress address;
  std::string_view bytes;
};

// `openat(AT_FDCWD, "/etc/passwd", 0x80000, 0)`. Text and byte buffers are quoted if `known`.
std::string describe_call(const Call& call, std::span<const KnownBytes> known);

// `3`, `0x7f3a5c000000`, `-1 ENOENT (No such file or directory)` or `? (interrupted)`.
std::string describe_result(const Call& call, std::int64_t result);

}  // namespace drec
