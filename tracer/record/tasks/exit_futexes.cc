#include "tracer/record/tasks/exit_futexes.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace drec {
namespace {

// Bit 0 of each pointer marks a priority-inheriting futex.
struct RobustListHead {
  std::uint64_t first;
  std::uint64_t futex_offset;
  std::uint64_t being_changed;
};

GuestAddress entry_at(std::uint64_t pointer) { return GuestAddress{pointer & ~std::uint64_t{1}}; }

}  // namespace

std::vector<GuestAddress> find_exit_futexes(const RecordedTask& task) {
  std::vector<GuestAddress> words;
  if (!task.clear_tid.is_null()) words.push_back(task.clear_tid);

  GuestAddress list;
  std::size_t size = 0;
  if (syscall(SYS_get_robust_list, raw(task.tid), &list, &size) != 0 || list.is_null())
    return words;
  const RemoteMemory& memory = task.space->memory;
  const std::optional<RobustListHead> head = memory.read<RobustListHead>(list);
  if (!head) return words;

  if (head->being_changed != 0) words.push_back(entry_at(head->being_changed) + head->futex_offset);
  std::optional<std::uint64_t> next = head->first;
  for (int left = ROBUST_LIST_LIMIT; left > 0 && next && entry_at(*next) != list; --left) {
    words.push_back(entry_at(*next) + head->futex_offset);
    next = memory.read<std::uint64_t>(entry_at(*next));
  }
  return words;
}

}  // namespace drec
