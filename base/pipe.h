// Both ends of a pipe.
#pragma once

#include "base/descriptor.h"

namespace drec {

struct Pipe {
  Descriptor from, to;
};

Result<Pipe> make_pipe();

}  // namespace drec
