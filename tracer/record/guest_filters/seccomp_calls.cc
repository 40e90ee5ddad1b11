#include "tracer/record/guest_filters/seccomp_calls.h"

#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/error.h"
#include "tracer/control/injector.h"
#include "tracer/record/calls/plans.h"
#include "tracer/record/guest_filters/verdicts.h"

namespace drec {
namespace {

using Mode = GuestFilter::Mode;

constexpr std::size_t kMostInstructions = 32768;
constexpr std::uint32_t kKnownFlags = SECCOMP_FILTER_FLAG_TSYNC | SECCOMP_FILTER_FLAG_LOG |
                                      SECCOMP_FILTER_FLAG_SPEC_ALLOW |
                                      SECCOMP_FILTER_FLAG_TSYNC_ESRCH;

bool is_administrator(LiveTid task) {
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, raw(task)};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> sets{};
  return syscall(SYS_capget, &header, sets.data()) == 0 &&
         (sets[CAP_TO_INDEX(CAP_SYS_ADMIN)].effective & CAP_TO_MASK(CAP_SYS_ADMIN)) != 0;
}

Result<bool> may_install(StoppedGuest& guest) {
  return DREC_TRY(Injector{guest.stopped}.attempt(SYS_prctl, PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0)) ==
             1 ||
         is_administrator(guest.task.tid);
}

// Returns the call's result.
std::int64_t install(RecordedTask& task, BpfProgram program, Mode mode, std::uint32_t flags) {
  auto filter = std::make_shared<const GuestFilter>(std::move(program), task.guest_filter, mode);
  if (filter->instructions() > kMostInstructions) return -ENOMEM;
  std::set<RecordedTask*> takers{&task};
  if ((flags & SECCOMP_FILTER_FLAG_TSYNC) != 0) takers = task.process->threads;
  for (const RecordedTask* taker : takers) {
    if (filter->extends(taker->guest_filter.get()) || std::holds_alternative<Gone>(taker->activity))
      continue;
    return (flags & SECCOMP_FILTER_FLAG_TSYNC_ESRCH) != 0 ? -ESRCH : raw(taker->tid);
  }
  for (RecordedTask* taker : takers) taker->guest_filter = filter;
  tell_runtime_of_filter(task);
  return 0;
}

CallPlan plan_strict_mode(RecordedTask& task) {
  if (task.guest_filter || prctl(PR_GET_SECCOMP) != 0) return {.answer = -EINVAL};
  std::vector<sock_filter> code{BPF_STMT(BPF_LD | BPF_ABS, offsetof(seccomp_data, nr))};
  for (const std::uint32_t allowed : {SYS_read, SYS_write, SYS_exit, SYS_rt_sigreturn}) {
    code.push_back(BPF_JUMP(BPF_JMP | BPF_JEQ, allowed, 0, 1));
    code.push_back(BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW));
  }
  code.push_back(BPF_STMT(BPF_RET, SECCOMP_RET_KILL_THREAD));
  return {.answer = install(task, *BpfProgram::check(std::move(code)), Mode::kStrict, 0)};
}

Result<CallPlan> plan_filter(StoppedGuest& guest, std::uint32_t flags, GuestAddress address) {
  if ((flags & ~kKnownFlags) != 0) {
    // With no program, a library only asks whether the kernel knows the flag.
    if (address.is_null() || (flags & SECCOMP_FILTER_FLAG_NEW_LISTENER) == 0)
      return CallPlan{.answer = -EINVAL};
    return refuse(guest, EINVAL, "a seccomp filter with a listener");
  }
  const auto header = guest.space.memory.read<sock_fprog>(address);
  if (!header) return CallPlan{.answer = -EFAULT};
  if (header->len == 0 || header->len > BPF_MAXINSNS) return CallPlan{.answer = -EINVAL};
  if (!DREC_TRY(may_install(guest))) return CallPlan{.answer = -EACCES};

  std::vector<sock_filter> code(header->len);
  const Range source{GuestAddress{reinterpret_cast<std::uint64_t>(header->filter)},
                     code.size() * sizeof(sock_filter)};
  if (guest.space.memory.read_some(source.start, {reinterpret_cast<std::uint8_t*>(code.data()),
                                                  source.size}) != source.size) {
    return CallPlan{.answer = source.start.is_null() ? -EINVAL : -EFAULT};
  }
  std::optional<BpfProgram> program = BpfProgram::check(std::move(code));
  return CallPlan{
      .answer = program ? install(guest.task, *std::move(program), Mode::kFilter, flags) : -EINVAL,
      .further_inputs = {source}};
}

}  // namespace

Result<CallPlan> plan_seccomp(StoppedGuest& guest, const Call& call) {
  const auto request = static_cast<std::uint32_t>(call.args[0]);
  const GuestAddress program{call.args[2]};
  if (call.number == SYS_seccomp) {
    const auto flags = static_cast<std::uint32_t>(call.args[1]);
    if (request == SECCOMP_SET_MODE_FILTER) return plan_filter(guest, flags, program);
    if (request == SECCOMP_SET_MODE_STRICT && flags == 0 && program.is_null())
      return plan_strict_mode(guest.task);
  } else if (request == PR_GET_SECCOMP) {
    // drec's own filter does not count, but one that drec has inherited does.
    return CallPlan{.answer =
                        guest.task.guest_filter ? SECCOMP_MODE_FILTER : prctl(PR_GET_SECCOMP)};
  } else if (call.args[1] == SECCOMP_MODE_FILTER) {
    return plan_filter(guest, 0, program);
  } else if (call.args[1] == SECCOMP_MODE_STRICT) {
    return plan_strict_mode(guest.task);
  }
  return CallPlan{.answer = -EINVAL};
}

}  // namespace drec
