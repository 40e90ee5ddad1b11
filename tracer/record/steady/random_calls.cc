#include "tracer/record/steady/random_calls.h"

#include <linux/major.h>
#include <sys/sysmacros.h>

#include "tracer/record/remote_sink.h"
#include "tracer/record/steady/steady_state.h"

namespace drec {

bool is_random_device(const struct stat& file) {
  const dev_t random = makedev(MEM_MAJOR, 8);
  const dev_t urandom = makedev(MEM_MAJOR, 9);
  return S_ISCHR(file.st_mode) && (file.st_rdev == random || file.st_rdev == urandom);
}

void replace_random_bytes(const StoppedGuest& guest, const InCall& call, std::int64_t count) {
  constexpr std::uint64_t kStep = 64 * kPageSize;
  const auto replace = [&](Range range) {
    for (std::uint64_t done = 0; done < range.size; done += kStep) {
      const Range part = range.intersection({range.start + done, kStep});
      guest.space.memory.write_as_guest(part.start, guest.task.steady->random.take(part.size));
    }
  };
  RemoteSink reader{guest.task.tid, guest.space.memory};
  for_each_write(*call.row, call.record.head.call, count, call.record.capacities, reader, replace);
}

}  // namespace drec
