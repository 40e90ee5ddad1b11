// sendfile, splice, tee and copy_file_range to stdout or stderr. Their bytes never enter the guest,
// so a replay cannot compute them: the supervisor reads them from the source, and logs them.
#include <fcntl.h>
#include <linux/magic.h>
#include <poll.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "tracer/record/calls/plans.h"
#include "tracer/record/guest_files.h"

namespace drec {
namespace {

struct Transfer {
  int source = 0;
  GuestAddress offset_pointer;  // If null, the source's own position is used.
  std::size_t count_argument = 0;
  bool nonblocking = false;
};

Transfer decode(const Call& call) {
  const auto& args = call.args;
  if (call.number == SYS_sendfile) return {static_cast<int>(args[1]), GuestAddress{args[2]}, 3};
  const int source = static_cast<int>(args[0]);
  if (call.number == SYS_tee) return {source, {}, 2, (args[3] & SPLICE_F_NONBLOCK) != 0};
  return {source, GuestAddress{args[1]}, 4, (args[5] & SPLICE_F_NONBLOCK) != 0};
}

// Files in /proc and /sys read differently each time.
bool can_read_again(const Descriptor& file) {
  struct statfs system {};
  return fstatfs(file.get(), &system) == 0 && system.f_type != PROC_SUPER_MAGIC &&
         system.f_type != SYSFS_MAGIC;
}

CallPlan plan_from_file(const Transfer& transfer, Descriptor opened, Channel channel) {
  auto file = std::make_shared<Descriptor>(std::move(opened));
  return on_success([=](StoppedGuest& after, std::int64_t count) -> Result<> {
    const std::uint64_t end =
        transfer.offset_pointer.is_null()
            ? DREC_TRY(GuestDescriptor{after.task.tid, transfer.source}.state()).position
            : after.space.memory.read<std::uint64_t>(transfer.offset_pointer).value_or(count);
    for (std::uint64_t next = end - count; next < end;) {
      Bytes bytes(std::min<std::uint64_t>(end - next, item::kMaxBytes / 2));
      if (DREC_TRY(file->read_at(next, bytes)) != bytes.size()) {
        return failure("a file was cut short while the guest sent it to its output");
      }
      next += bytes.size();
      after.space.log(item::Output{channel, std::move(bytes)});
    }
    return {};
  });
}

// A copy of what the pipe holds, which stays in it. Nothing, if a read would have to wait.
Result<std::optional<Bytes>> peek(const Descriptor& pipe) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return system_failure("create a pipe");
  const Descriptor reader{ends[0]};
  const Descriptor writer{ends[1]};
  const ssize_t count = tee(pipe.get(), writer.get(), item::kMaxBytes, SPLICE_F_NONBLOCK);
  if (count < 0 && errno == EAGAIN) return std::optional<Bytes>{};
  Bytes bytes(std::max<ssize_t>(count, 0));
  if (count < 0 || read(reader.get(), bytes.data(), bytes.size()) != count) {
    return system_failure("look into the guest's pipe");
  }
  return std::optional{std::move(bytes)};
}

Result<CallPlan> plan_from_pipe(StoppedGuest& guest, const Call& call, const Transfer& transfer,
                                const Descriptor& pipe, Channel channel) {
  const std::optional<Bytes> waiting = DREC_TRY(peek(pipe));
  if (!waiting) {
    const int flags = DREC_TRY(GuestDescriptor{guest.task.tid, transfer.source}.state()).flags;
    if (transfer.nonblocking || (flags & O_NONBLOCK) != 0) return CallPlan{.answer = -EAGAIN};
    const pollfd readable{transfer.source, POLLIN, 0};
    const GuestAddress placed = guest.place_for_call(bytes_of(readable));
    return CallPlan{.substitute = Call{SYS_poll, {placed.value(), 1, UINT64_MAX}}, .repeats = true};
  }
  CallPlan plan = on_success([=](StoppedGuest& after, std::int64_t count) -> Result<> {
    if (count > 0)
      after.space.log(item::Output{channel, {waiting->begin(), waiting->begin() + count}});
    return {};
  });
  plan.substitute = call;
  std::uint64_t& count = plan.substitute->args[transfer.count_argument];
  count = std::min<std::uint64_t>(count, waiting->size());
  return plan;
}

}  // namespace

Result<CallPlan> plan_output_transfer(StoppedGuest& guest, const Call& call, Channel channel) {
  const Transfer transfer = decode(call);
  const GuestDescriptor source{guest.task.tid, transfer.source};
  const std::optional<struct stat> status = source.status();
  if (!status || S_ISDIR(status->st_mode)) return CallPlan{};  // The call will fail.
  const bool is_pipe = S_ISFIFO(status->st_mode);
  if (is_pipe && (call.number == SYS_sendfile || call.number == SYS_copy_file_range)) {
    return CallPlan{.answer = -EINVAL};  // As the kernel would say.
  }
  if (is_pipe || S_ISREG(status->st_mode)) {
    Result<Descriptor> opened = Descriptor::open(source.path(), O_RDONLY | O_NONBLOCK);
    if (opened && is_pipe) return plan_from_pipe(guest, call, transfer, *opened, channel);
    if (opened && can_read_again(*opened)) {
      return plan_from_file(transfer, *std::move(opened), channel);
    }
  }
  // Many kinds of file give this error natively, so callers fall back to read and write.
  if (call.number == SYS_copy_file_range) return CallPlan{.answer = -EINVAL};
  return refuse(guest, EINVAL, "a direct transfer to its output from a file that drec cannot read");
}

}  // namespace drec
