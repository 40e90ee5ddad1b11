#include "base/pipe.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>

#include "base/error.h"

namespace drec {

Result<Pipe> make_pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return system_failure("create a pipe");
  return Pipe{Descriptor{ends[0]}, Descriptor{ends[1]}};
}

}  // namespace drec
