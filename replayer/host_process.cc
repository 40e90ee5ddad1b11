#include "replayer/host_process.h"

#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cstring>

#include "base/error.h"
#include "base/process_maps.h"
#include "tracer/control/x86_64/call_filter.h"

namespace drec {
namespace {

// A message that carries one descriptor, laid out for the process in which it lies at `address`.
struct DescriptorMessage {
  msghdr header{};
  iovec data{};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  char byte = 0;

  void locate_at(std::uint64_t address) {
    data = {reinterpret_cast<void*>(address + offsetof(DescriptorMessage, byte)), 1};
    header.msg_iov = reinterpret_cast<iovec*>(address + offsetof(DescriptorMessage, data));
    header.msg_iovlen = 1;
    header.msg_control = reinterpret_cast<void*>(address + offsetof(DescriptorMessage, control));
    header.msg_controllen = control.size();
  }
};

constexpr std::uint64_t kPassedNumberOffset = offsetof(DescriptorMessage, control) + CMSG_LEN(0);

Result<> send_descriptor(const Descriptor& socket, const Descriptor& file) {
  DescriptorMessage message;
  message.locate_at(reinterpret_cast<std::uint64_t>(&message));
  const cmsghdr rights{CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS};
  const int number = file.get();
  std::memcpy(message.control.data(), &rights, sizeof rights);
  std::memcpy(message.control.data() + CMSG_LEN(0), &number, sizeof number);
  if (sendmsg(socket.get(), &message.header, MSG_NOSIGNAL) < 0) {
    return system_failure("pass a file to the replay");
  }
  return {};
}

Result<> check_outside_runtime(Range range) {
  if (!range.overlaps(kRuntimeArea)) return {};
  return make_error(ErrorKind::kBadLog, "the log changes memory at {:#x}, which is drec's own",
                    kRuntimeArea.start.value());
}

}  // namespace

HostProcess::HostProcess(Launched launched, RemoteMemory memory, GuestRuntime runtime,
                         Descriptor socket)
    : child_(std::move(launched.child)),
      task_(std::move(launched.task)),
      memory_(std::move(memory)),
      runtime_(std::move(runtime)),
      socket_(std::move(socket)) {}

Result<HostProcess> HostProcess::start() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    return system_failure("create a socket pair");
  }
  Descriptor own_end{ends[0]};
  const Descriptor host_end{ends[1]};

  // Any program would do, since it never runs an instruction. This one is sure to exist.
  LaunchOptions options{.program = "/proc/self/exe",
                        .arguments = {"drec-replay"},
                        .descriptors = {.input = host_end.get()},
                        .isolated = true};
  sigfillset(&options.blocked_signals);
  Launched launched = DREC_TRY(launch(options));
  RemoteMemory memory = DREC_TRY(RemoteMemory::open(launched.child.pid()));
  GuestRuntime runtime = DREC_TRY(GuestRuntime::load(launched.task, memory, RuntimeMode::kReplay));
  HostProcess host{std::move(launched), std::move(memory), std::move(runtime), std::move(own_end)};
  DREC_TRY(host.empty_address_space());
  return host;
}

Result<> HostProcess::empty_address_space() {
  Injector injector{task_};
  DREC_TRY(install_filter(injector, runtime_, FilteredCalls::kVsyscalls));
  constexpr GuestAddress kUserSpaceEnd{0x7fff'ffff'f000};
  DREC_TRY(injector.require("empty the replay's memory", SYS_munmap, 0, kRuntimeArea.start));
  const Range above = Range::between(kRuntimeArea.end(), kUserSpaceEnd);
  if (DREC_TRY(injector.attempt(SYS_munmap, above.start, above.size)) == 0) return {};
  // The kernel has sealed its vDSO. That stays, at a random address, and all else goes.
  for (const MapsEntry& entry : DREC_TRY(read_maps(tid()))) {
    if (!above.contains(entry.range.start)) continue;
    DREC_TRY(injector.attempt(SYS_munmap, entry.range.start, entry.range.size));
  }
  return {};
}

Result<HostProcess> HostProcess::fork() {
  const Registers registers = DREC_TRY(task_.registers());
  Child child{static_cast<LiveTid>(DREC_TRY(Injector{task_}.require(
      "copy the replay's process", SYS_clone, CLONE_PARENT | CLONE_PTRACE | SIGCHLD)))};
  StoppedTask task = DREC_TRY(Waiter::wait_for_stop(RunningTask{child.pid()})).task;
  task.set_registers(about_to_run(registers));
  RemoteMemory memory = DREC_TRY(RemoteMemory::open(child.pid()));
  Descriptor socket = DREC_TRY(socket_.duplicate());
  HostProcess copy{
      {std::move(child), std::move(task)}, std::move(memory), runtime_, std::move(socket)};
  copy.lent_ = lent_;
  copy.family_ = family_;
  return copy;
}

Result<Stop> HostProcess::run_to_next_stop(Until until) {
  const RunningTask running = DREC_TRY(std::move(task_).resume(until));
  TaskStopped stopped = DREC_TRY(Waiter::wait_for_stop(running));
  task_ = std::move(stopped.task);
  return stopped.stop;
}

// A loader maps one file several times in a row, so the last one stays open.
Result<std::uint64_t> HostProcess::lend(Injector& injector, FileId id, const Descriptor& file) {
  if (lent_ && lent_->id == id) return lent_->number;
  if (lent_) DREC_TRY(injector.require("close a mapped file", SYS_close, lent_->number));
  DREC_TRY(send_descriptor(socket_, file));
  DescriptorMessage message;
  message.locate_at(GuestRuntime::scratch_address().value());
  const GuestAddress placed = runtime_.place_in_scratch(bytes_of(message));
  DREC_TRY(injector.require("pass a file to the replay", SYS_recvmsg, 0, placed, MSG_DONTWAIT));
  lent_ = LentFile{id, memory_.read<std::uint32_t>(placed + kPassedNumberOffset).value_or(0)};
  return lent_->number;
}

Result<> HostProcess::map(const item::MapMemory& change, const Descriptor* file) {
  DREC_TRY(check_outside_runtime(change.range));
  Injector injector{task_};
  const std::uint64_t number =
      file != nullptr ? DREC_TRY(lend(injector, *change.file, *file)) : UINT64_MAX;
  // This machine may have less memory to promise than the one that recorded.
  const int flags = MAP_FIXED | MAP_NORESERVE | (change.shared ? MAP_SHARED : MAP_PRIVATE) |
                    (file == nullptr ? MAP_ANONYMOUS : 0) | (change.grows_down ? MAP_GROWSDOWN : 0);
  DREC_TRY(injector.require("map the guest's memory", SYS_mmap, change.range.start,
                            change.range.size, change.protection, flags, number, change.offset));
  return {};
}

Result<> HostProcess::unmap(Range range) {
  DREC_TRY(check_outside_runtime(range));
  DREC_TRY(
      Injector{task_}.require("unmap the guest's memory", SYS_munmap, range.start, range.size));
  return {};
}

Result<> HostProcess::protect(const item::ProtectMemory& change) {
  DREC_TRY(check_outside_runtime(change.range));
  DREC_TRY(Injector{task_}.require("protect the guest's memory", SYS_mprotect, change.range.start,
                                   change.range.size, change.protection));
  return {};
}

Result<> HostProcess::remap(const item::RemapMemory& change) {
  DREC_TRY(check_outside_runtime(change.from));
  DREC_TRY(check_outside_runtime(change.to));
  int flags = change.to.start == change.from.start ? 0 : MREMAP_MAYMOVE | MREMAP_FIXED;
  if (change.keep_source) flags |= MREMAP_DONTUNMAP;
  DREC_TRY(Injector{task_}.require("move the guest's memory", SYS_mremap, change.from.start,
                                   change.from.size, change.to.size, flags, change.to.start));
  return {};
}

Result<> HostProcess::discard(const item::DiscardMemory& change) {
  DREC_TRY(check_outside_runtime(change.range));
  const std::int64_t result =
      DREC_TRY(Injector{task_}.attempt(SYS_madvise, change.range.start, change.range.size,
                                       change.punch_hole ? MADV_REMOVE : MADV_DONTNEED));
  // ENOMEM says that the range has holes, as it had when recorded.
  if (result == 0 || result == -ENOMEM) return {};
  return system_failure("discard the guest's memory", static_cast<int>(-result));
}

Result<> HostProcess::write(GuestAddress address, ByteView bytes) {
  DREC_TRY(check_outside_runtime({address, bytes.size()}));
  if (memory_.write(address, bytes)) return {};
  DREC_TRY(grow_stack_to(address));
  // Where the table cannot tell how much a call wrote it names more, which may be read-only.
  const Bytes present = memory_.read_some({address, bytes.size()});
  if (present.size() == bytes.size()) {
    const auto last_change = std::mismatch(bytes.rbegin(), bytes.rend(), present.rbegin()).first;
    bytes = bytes.first(bytes.rend() - last_change);
  }
  return memory_.write(address, bytes);
}

void HostProcess::set_stack_limit(std::uint64_t size) const {
  rlimit limit{};
  if (prlimit(raw(tid()), RLIMIT_STACK, nullptr, &limit) != 0) return;
  // Under a lower hard limit the replay still works, unless the guest needs the difference.
  limit.rlim_cur = std::min<std::uint64_t>(size, limit.rlim_max);
  prlimit(raw(tid()), RLIMIT_STACK, &limit, nullptr);
}

Result<> HostProcess::grow_stack_to(GuestAddress address) {
  // This call reads its set, and only then finds that there is no such `how`.
  constexpr int kNoSuchHow = -1;
  DREC_TRY(Injector{task_}.attempt(SYS_rt_sigprocmask, kNoSuchHow, address, 0, sizeof(SignalSet)));
  return {};
}

}  // namespace drec
