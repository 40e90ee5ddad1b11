// Debug files whose sections are no longer compressed. Unpacking the C library's takes longer than
// a short replay, and a campaign would do so for every stack.
#pragma once

#include "base/descriptor.h"

namespace drec {

// The file itself, or from the second request on a copy that this process keeps. For any thread.
Descriptor unpacked_if_in_demand(Descriptor debug_file);

}  // namespace drec
