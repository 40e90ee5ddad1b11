#include <fmt/core.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>

#include "base/descriptor.h"
#include "base/error.h"
#include "base/kernel_features.h"
#include "base/text.h"
#include "base/x86_64/cpu_features.h"
#include "tracer/control/x86_64/facilities.h"
#include "workflows/doctor/checks.h"

namespace drec::doctoring {
namespace {

constexpr std::string_view kNothingWorks = "drec can neither record nor replay";

constexpr Topic kKernel{"kernel", false, "it has all that drec needs",
                        "drec is not tested on it, and may fail", "use Linux 5.11 or later"};
constexpr Topic kProc{"proc", true, "drec can look into its guests", kNothingWorks,
                      "mount /proc, for the PID namespace that drec runs in"};
constexpr Topic kYama{"yama", true, "drec may trace its own children", kNothingWorks};
constexpr Topic kPtrace{"ptrace", true, "drec can stop and steer a guest", kNothingWorks};
constexpr Topic kCpu{"cpu", false, "it records for and replays that level and those below",
                     "it replays no log that was made with --cpu, and few others",
                     "in a virtual machine, choose a newer CPU model"};

struct FacilityTopic {
  Facility facility;
  std::optional<KernelFeature> feature;
  std::string_view finding;  // If it works.
  Topic topic;
};

constexpr FacilityTopic kFacilities[] = {
    {Facility::kGuestMemory,
     {},
     "a child's code can be changed",
     {"guest-memory", true, "drec can put its runtime into a guest", kNothingWorks,
      "allow memfd_create, and boot without proc_mem.force_override=never"}},
    {Facility::kCallFilter,
     {},
     "a filter traps calls",
     {"seccomp", true, "none escapes a recording or a replay", kNothingWorks,
      "use a kernel with CONFIG_SECCOMP_FILTER, and allow the seccomp call"}},
    {Facility::kCounterTrap,
     {},
     "rdtsc can be trapped",
     {"rdtsc-trap", true, "the CPU's clock is recorded",
      "nearly every replay diverges, since the loader reads that clock",
      "use another sandbox or hypervisor"}},
    {Facility::kCallDispatch,
     KernelFeature::kSyscallDispatch,
     "the kernel traps calls without a filter",
     {"syscall-dispatch", false, "they stay cheap",
      "a seccomp filter traps calls, which makes each a little slower",
      "use Linux 5.11 or later, and allow prctl"}},
    {Facility::kCpuidFaulting,
     KernelFeature::kCpuidFaulting,
     "cpuid can be trapped",
     {"cpuid-faulting", false, "it is recorded even in generated code",
      "drec patches cpuid in files; a guest that generates code, such as a JVM, stays on one core "
      "and may replay only on this machine"}},
    {Facility::kDebugRegisters,
     KernelFeature::kDebugRegisters,
     "hardware breakpoints work",
     {"debug-registers", false, "signals in generated code are found quickly",
      "a replay steps through generated code to find a signal, and may run out of time",
      "use a hypervisor that passes the debug registers on"}},
    {Facility::kPagemapScan,
     KernelFeature::kPagemapScan,
     "the kernel lists the pages in use",
     {"pagemap-scan", false, "sparse memory is hashed quickly",
      "huge, sparse memory, as under a sanitizer, takes longer to hash", "use Linux 6.7 or later"}},
    {Facility::kWriteTracking,
     KernelFeature::kWriteTracking,
     "the kernel reports written pages",
     {"write-tracking", false, "signals and thread switches are cheap",
      "a signal or a thread switch in the guest's own code hashes all its memory, so large guests "
      "get fewer and replay more slowly",
      "use Linux 6.7 or later, and allow userfaultfd and pidfd_getfd"}},
    {Facility::kFixedLayout,
     {},
     "address randomisation can be turned off",
     {"fixed-layout", false, "--steady and --chaos control addresses",
      "addresses differ between runs even under --steady, and --seed does not repeat them",
      "allow personality(ADDR_NO_RANDOMIZE)"}},
};

Result<std::string> examine_kernel() {
  utsname system{};
  if (uname(&system) != 0) return system_failure("ask for the kernel's version");
  const std::string finding = "Linux " + printable(system.release);
  if (strverscmp(system.release, "5.11") < 0) return failure("{}", finding);
  return finding;
}

Result<std::string> examine_cpu() {
  const CpuLevel level = highest_cpu_level();
  if (level == CpuLevel::kNative) return failure("{} is below x86-64-v2", printable(cpu_brand()));
  return fmt::format("{} has {}", printable(cpu_brand()), name_of(level));
}

// A field of /proc/self/status.
Result<long> own_status(std::string_view field) {
  const std::string status = DREC_TRY(read_whole_file("/proc/self/status"));
  const std::size_t line = status.find(fmt::format("\n{}:", field));
  if (line == std::string::npos) return 0L;
  return std::strtol(&status[line + field.size() + 2], nullptr, 10);
}

Result<std::string> examine_proc() {
  if (DREC_TRY(own_status("Pid")) != getpid()) return failure("/proc shows another PID namespace");
  return std::string{"/proc is mounted"};
}

Result<std::string> examine_yama(bool can_trace) {
  const Result<std::string> setting = read_whole_file("/proc/sys/kernel/yama/ptrace_scope");
  if (!setting) return std::string{"the kernel has no Yama"};
  const long scope = std::strtol(setting->c_str(), nullptr, 10);
  const std::string finding = fmt::format("ptrace_scope is {}", scope);
  if (scope <= 1 || can_trace) return finding;
  if (scope == 2) {
    return failure("{}; run sysctl kernel.yama.ptrace_scope=1, or give drec CAP_SYS_PTRACE",
                   finding);
  }
  return failure("{}; set kernel.yama.ptrace_scope to 1 in sysctl.conf, and reboot", finding);
}

// The kernel gives the same error, whoever forbids it.
std::string remedy_for_ptrace(const Check& yama) {
  if (!yama.ok) return yama.remedy;
  if (const Result<long> tracer = own_status("TracerPid"); tracer && *tracer != 0) {
    return fmt::format("run drec outside process {}, which traces it", *tracer);
  }
  if (const Result<long> mode = own_status("Seccomp"); mode && *mode != 0) {
    return "drec runs under a seccomp filter: allow ptrace in the profile of the container or the "
           "service";
  }
  return "allow ptrace in the policy of SELinux (deny_ptrace), of AppArmor or of the sandbox";
}

Result<std::string> examine(const FacilityTopic& about) {
  if (about.feature && !may_use(*about.feature)) {
    return failure("it is turned off; remove {} from DREC_DISABLE", name_of(*about.feature));
  }
  DREC_TRY(try_facility(about.facility));
  return std::string{about.finding};
}

}  // namespace

std::vector<Check> check_system() {
  const Check proc = conclude(kProc, examine_proc());
  const Result<> tracing = try_facility(Facility::kTracing);
  const Check yama = conclude(kYama, examine_yama(static_cast<bool>(tracing)));
  Check ptrace =
      conclude(kPtrace, tracing ? Result<std::string>{"a child can be traced"} : tracing.error());
  if (!tracing) ptrace.remedy = proc.ok ? remedy_for_ptrace(yama) : proc.remedy;
  std::vector<Check> checks{conclude(kKernel, examine_kernel()), conclude(kCpu, examine_cpu()),
                            proc, yama, ptrace};

  std::string obstacle = tracing ? "" : ptrace.name;
  for (const FacilityTopic& about : kFacilities) {
    checks.push_back(obstacle.empty() ? conclude(about.topic, examine(about))
                                      : leave_untried(about.topic, obstacle));
    if (obstacle.empty() && about.facility == Facility::kGuestMemory && !checks.back().ok) {
      obstacle = checks.back().name;
    }
  }
  return checks;
}

}  // namespace drec::doctoring
