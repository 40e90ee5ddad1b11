// Waiting for a client on a TCP port that only this machine can reach.
#pragma once

#include <cstdint>
#include <functional>

#include "drec/result.h"

namespace drec::cli {

// Gives the socket of the first client that says anything, and listens no more. `announce` gets the
// port once it is open; for port 0 the kernel picks one.
Result<int> await_client(std::uint16_t port, const std::function<void(std::uint16_t)>& announce);

}  // namespace drec::cli
