// The threads that drec starts.
#pragma once

#include <csignal>
#include <functional>
#include <thread>

#include "drec/result.h"

namespace drec {

// Starts a thread with every signal blocked. The host program's signals then never land on it,
// and a write past `ulimit -f` fails with EFBIG in place of killing the process. It becomes one of
// this thread's Workers.
Result<std::jthread> start_thread(const char* name, std::function<void()> body);

}  // namespace drec
