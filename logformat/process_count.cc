#include "logformat/process_count.h"

#include "logformat/chunk.h"

namespace drec::logformat {

Flaw ProcessCount::follow(StreamId stream, const Item& item) {
  if (const auto* fork = std::get_if<item::Fork>(&item)) {
    forked_.insert(fork->copy);
    ++count_;
  } else if (const auto* task = std::get_if<item::StartTask>(&item)) {
    if (forked_.erase(stream) == 0 && task->tid == task->pid) ++count_;
  } else if (std::holds_alternative<item::Exit>(item)) {
    forked_.erase(stream);
  }
  return count_ > kMaxProcesses ? Flaw{"more than 2^22 processes"} : std::nullopt;
}

}  // namespace drec::logformat
