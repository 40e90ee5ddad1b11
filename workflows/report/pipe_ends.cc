#include "workflows/report/pipe_ends.h"

#include <fcntl.h>
#include <linux/close_range.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <cstring>

namespace drec::reporting {

void PipeEnds::follow(const DecodedCall& call, std::uint64_t event) {
  if (is_error(call.outcome.result)) return;
  const auto& args = call.head.call.args;
  const auto first = static_cast<std::uint32_t>(args[0]);
  const auto second = static_cast<std::uint32_t>(args[1]);
  const auto result = static_cast<std::uint32_t>(call.outcome.result);
  switch (call.head.call.number) {
    case SYS_pipe:
    case SYS_pipe2: {
      std::array<std::uint32_t, 2> ends{};
      if (call.writes.empty() || call.writes[0].range.size != sizeof ends) break;
      std::memcpy(ends.data(), call.writes[0].bytes, sizeof ends);
      entries_[ends[0]] = {{event, false}, (second & O_CLOEXEC) != 0};
      entries_[ends[1]] = {{event, true}, (second & O_CLOEXEC) != 0};
      break;
    }
    case SYS_dup:
    case SYS_dup2:
    case SYS_dup3:
      duplicate(first, result, (args[2] & O_CLOEXEC) != 0);
      break;
    case SYS_fcntl:
      if (second == F_DUPFD || second == F_DUPFD_CLOEXEC) {
        duplicate(first, result, second == F_DUPFD_CLOEXEC);
      } else if (second == F_SETFD && entries_.contains(first)) {
        entries_[first].closes_on_exec = (args[2] & FD_CLOEXEC) != 0;
      }
      break;
    case SYS_close:
      entries_.erase(first);
      break;
    case SYS_close_range:
      close_range(first, second, (args[2] & CLOSE_RANGE_CLOEXEC) != 0);
      break;
    default:
      break;
  }
}

void PipeEnds::follow_exec() {
  std::erase_if(entries_, [](const auto& entry) { return entry.second.closes_on_exec; });
}

std::optional<PipeEnd> PipeEnds::at(std::uint64_t descriptor) const {
  const auto found = entries_.find(static_cast<std::uint32_t>(descriptor));
  return found == entries_.end() ? std::nullopt : std::optional{found->second.end};
}

bool PipeEnds::holds(PipeEnd end) const {
  return std::ranges::any_of(entries_, [&](const auto& entry) { return entry.second.end == end; });
}

void PipeEnds::duplicate(std::uint32_t from, std::uint32_t to, bool closes_on_exec) {
  if (from == to) return;
  if (const std::optional<PipeEnd> end = at(from)) {
    entries_[to] = {*end, closes_on_exec};
  } else {
    entries_.erase(to);
  }
}

void PipeEnds::close_range(std::uint32_t first, std::uint32_t last, bool only_on_exec) {
  for (auto entry = entries_.lower_bound(first); entry != entries_.end() && entry->first <= last;) {
    entry->second.closes_on_exec = true;
    entry = only_on_exec ? std::next(entry) : entries_.erase(entry);
  }
}

}  // namespace drec::reporting
