#include "replayer/x86_64/confinement.h"

#include <asm/prctl.h>
#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include <memory>
#include <mutex>
#include <vector>

#include "base/error.h"
#include "replayer/file_channel.h"
#include "tracer/control/filter_program.h"

namespace drec {
namespace {

struct FilterRule {
  int call;
  std::vector<scmp_arg_cmp> conditions{};
  std::uint32_t action = SCMP_ACT_ALLOW;
};

scmp_arg_cmp argument_is(unsigned index, std::uint64_t value) {
  return {index, SCMP_CMP_EQ, value, 0};
}

// Apart from those that the replayer may choose.
scmp_arg_cmp map_flags_are(std::uint64_t flags) {
  constexpr std::uint64_t kFree =
      MAP_SHARED | MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE | MAP_GROWSDOWN;
  return {3, SCMP_CMP_MASKED_EQ, ~kFree, flags};
}

// None of these takes a path or a pid, or writes to a descriptor.
std::vector<FilterRule> host_rules() {
  return {
      // The memory map.
      {SYS_mmap, {map_flags_are(MAP_ANONYMOUS)}},
      {SYS_mmap, {map_flags_are(0), argument_is(4, kHostFile)}},
      {SYS_munmap},
      {SYS_mprotect},
      {SYS_mremap},
      {SYS_madvise, {argument_is(2, MADV_DONTNEED)}},
      {SYS_madvise, {argument_is(2, MADV_REMOVE)}},
      {SYS_rt_sigprocmask, {argument_is(0, ~std::uint64_t{0})}},  // It only grows the stack.
      // Descriptors: a file to map, a fork's own channel and runtime, and write tracking.
      {SYS_recvmsg, {argument_is(0, kHostChannel)}},
      {SYS_dup2, {argument_is(0, kHostFile), argument_is(1, kHostChannel)}},
      {SYS_memfd_create, {argument_is(1, MFD_CLOEXEC)}},
      {SYS_userfaultfd, {argument_is(0, O_CLOEXEC | UFFD_USER_MODE_ONLY)}},
      {SYS_close, {argument_is(0, kHostFile)}},
      // Forks, and how one waits to be seized.
      {SYS_clone, {argument_is(0, kTracedFork)}},
      {SYS_clone, {argument_is(0, kUntracedFork)}},
      {SYS_prctl, {argument_is(0, PR_SET_PDEATHSIG), argument_is(1, SIGKILL)}},
      {SYS_getppid},
      {SYS_pause},
      {SYS_exit},
      // Traps. ptrace does not see the three calls of the vsyscall page.
      {SYS_arch_prctl, {argument_is(0, ARCH_SET_CPUID)}},
      {SYS_gettimeofday, {}, SCMP_ACT_TRAP},
      {SYS_time, {}, SCMP_ACT_TRAP},
      {SYS_getcpu, {}, SCMP_ACT_TRAP},
  };
}

Result<FilterProgram> compile_host_filter() {
  constexpr std::string_view kDoing = "build the replay's seccomp filter";
  // Not a trap, which would leave the call's number behind as if that were its result.
  constexpr std::uint32_t kRefuse = SCMP_ACT_ERRNO(EPERM);
  const std::unique_ptr<void, void (*)(void*)> filter{seccomp_init(kRefuse), seccomp_release};
  if (!filter) return system_failure(kDoing, ENOMEM);
  const Descriptor file = DREC_TRY(Descriptor::create_in_memory("drec-filter"));

  int status = seccomp_attr_set(filter.get(), SCMP_FLTATR_ACT_BADARCH, kRefuse);  // i386 and x32.
  for (const FilterRule& rule : host_rules()) {
    if (status != 0) break;
    status = seccomp_rule_add_exact_array(filter.get(), rule.action, rule.call,
                                          static_cast<unsigned>(rule.conditions.size()),
                                          rule.conditions.data());
  }
  if (status == 0) status = seccomp_export_bpf(filter.get(), file.get());
  if (status != 0) return system_failure(kDoing, -status);

  const std::uint64_t size = DREC_TRY(file.size());
  FilterProgram program(size / sizeof(sock_filter));
  DREC_TRY(file.read_at(0, {reinterpret_cast<std::uint8_t*>(program.data()), size}));
  return program;
}

Result<FilterProgram> host_filter() {
  static std::mutex mutex;
  static FilterProgram program;
  const std::lock_guard lock{mutex};
  if (program.empty()) program = DREC_TRY(compile_host_filter());
  return program;
}

}  // namespace

Result<> confine(StoppedTask& host, const GuestRuntime& runtime) {
  // Linux ignores a limit of 0 where cores go to a pipe, but not one of 1. This fails only if the
  // hard limit is 0.
  constexpr rlimit kNoCore{1, 1};
  prlimit(raw(host.tid()), RLIMIT_CORE, &kNoCore, nullptr);
  Injector injector{host};
  return impose_filter(injector, runtime, DREC_TRY(host_filter()));
}

}  // namespace drec
