#include "tracer/control/x86_64/facilities.h"

#include <fcntl.h>
#include <sys/syscall.h>

#include <initializer_list>

#include "base/error.h"
#include "base/process_maps.h"
#include "hashcheck/pagemap_scan.h"
#include "tracer/control/launch.h"
#include "tracer/control/supervisor_thread.h"
#include "tracer/control/write_tracking.h"
#include "tracer/control/x86_64/call_filter.h"
#include "tracer/control/x86_64/debug_registers.h"
#include "tracer/control/x86_64/traps.h"

namespace drec {
namespace {

// Any program would do, since none of its own instructions run.
Result<Launched> launch_idle_child(bool fixes_layout = false) {
  return launch({.program = "/proc/self/exe",
                 .arguments = {"drec-doctor"},
                 .isolated = true,
                 .fixes_layout = fixes_layout});
}

class TrialChild {
 public:
  static Result<TrialChild> start() {
    Launched launched = DREC_TRY(launch_idle_child());
    RemoteMemory memory = DREC_TRY(RemoteMemory::open(launched.child.pid()));
    GuestRuntime runtime =
        DREC_TRY(GuestRuntime::load(launched.task, memory, RuntimeMode::kRecord));
    const Registers registers = DREC_TRY(launched.task.registers());
    return TrialChild{std::move(launched), std::move(memory), std::move(runtime), registers};
  }

  Result<> try_memory() {
    DREC_TRY(read_maps(task().tid()));
    DREC_TRY(open_pagemap());
    DREC_TRY(run({}));
    return {};
  }

  Result<> try_counter_trap() {
    if (is_protection_fault(DREC_TRY(run({0x0f, 0x31})))) return {};
    return failure("rdtsc does not fault, though the kernel accepts PR_SET_TSC");
  }

  Result<> try_call_filter() {
    {
      Injector injector{task()};
      DREC_TRY(install_filter(injector, runtime_, FilteredCalls::kAllOutsideGate));
    }
    return expect_call_to_trap();
  }

  Result<> try_call_dispatch() {
    if (!DREC_TRY(asks(dispatch_calls))) return failure("the kernel lacks or refuses it");
    return expect_call_to_trap();
  }

  Result<> try_cpuid_faulting() {
    if (!DREC_TRY(asks(enable_cpuid_faulting))) {
      return failure("the CPU, the hypervisor or the kernel lacks it");
    }
    if (is_protection_fault(DREC_TRY(run({0x0f, 0xa2})))) return {};
    return failure("cpuid does not fault, though the kernel says that it will");
  }

  Result<> try_debug_registers() {
    if (!set_hardware_breakpoint(task(), first_.ip() + 1)) {
      return failure("the kernel refuses a hardware breakpoint");
    }
    const siginfo_t raised = DREC_TRY(run({0x90, 0x90}));  // nop; nop
    if (raised.si_signo == SIGTRAP && raised.si_code == TRAP_HWBKPT) return {};
    return failure("a hardware breakpoint is accepted, and never hit");
  }

  Result<> try_pagemap_scan() {
    bool is_found = false;
    const bool has_run =
        scan_pagemap(DREC_TRY(open_pagemap()), stack_page(), {.all_of = PageQuery::kPresent},
                     [&](Range, std::uint64_t) { is_found = true; });
    if (has_run && is_found) return {};
    return failure("the kernel lacks or refuses PAGEMAP_SCAN");
  }

  Result<> try_write_tracking() {
    std::optional<WriteTracker> tracker = DREC_TRY(start_write_tracking(task()));
    if (!tracker) return failure("the kernel lacks or refuses userfaultfd or pidfd_getfd");
    WriteTracker::Written earlier, since;
    if (tracker->watch(stack_page()) && tracker->take_written(stack_page(), earlier)) {
      DREC_TRY(run({0x48, 0x89, 0x04, 0x24}));  // mov %rax,(%rsp)
      if (tracker->take_written(stack_page(), since) && !since.pages.empty()) return {};
    }
    return failure("the kernel does not report a page that was written");
  }

 private:
  TrialChild(Launched launched, RemoteMemory memory, GuestRuntime runtime, const Registers& first)
      : launched_(std::move(launched)),
        memory_(std::move(memory)),
        runtime_(std::move(runtime)),
        first_(first) {}

  StoppedTask& task() { return launched_.task; }
  Range stack_page() const { return {first_.sp().page_start(), kPageSize}; }

  Result<Descriptor> open_pagemap() {
    return Descriptor::open(proc_path(task().tid(), "pagemap"), O_RDONLY);
  }

  Result<bool> asks(Result<bool> (&request)(Injector&)) {
    Injector injector{task()};
    return request(injector);
  }

  // The first signal. If the instructions raise none, an int3 behind them does.
  Result<siginfo_t> run(std::initializer_list<std::uint8_t> instructions) {
    Bytes code{instructions};
    code.push_back(0xcc);
    DREC_TRY(memory_.write(first_.ip(), code));
    task().set_registers(about_to_run(first_));
    for (;;) {
      TaskStopped stopped =
          DREC_TRY(Waiter::wait_for_stop(DREC_TRY(std::move(task()).resume(Until::kSignal))));
      task() = std::move(stopped.task);
      if (const auto* arrived = std::get_if<SignalArrived>(&stopped.stop)) return arrived->info;
    }
  }

  Result<> expect_call_to_trap() {
    if (is_call_trap(DREC_TRY(run({0xb8, SYS_getpid, 0, 0, 0, 0x0f, 0x05})))) return {};
    return failure("the kernel accepts it, and then traps no call");
  }

  Launched launched_;
  RemoteMemory memory_;
  GuestRuntime runtime_;
  Registers first_;
};

Result<> try_tracing() {
  DREC_TRY(DREC_TRY(launch_idle_child()).task.registers());
  return {};
}

Result<GuestAddress> first_stack_pointer() {
  return DREC_TRY(DREC_TRY(launch_idle_child(/*fixes_layout=*/true)).task.registers()).sp();
}

Result<> try_fixed_layout() {
  const GuestAddress first = DREC_TRY(first_stack_pointer());
  if (DREC_TRY(first_stack_pointer()) == first) return {};
  return failure("address randomisation cannot be turned off");
}

Result<> try_on_this_thread(Facility facility) {
  const auto in_child = [](Result<> (TrialChild::*trial)()) -> Result<> {
    return (DREC_TRY(TrialChild::start()).*trial)();
  };
  switch (facility) {
    case Facility::kTracing:
      return try_tracing();
    case Facility::kGuestMemory:
      return in_child(&TrialChild::try_memory);
    case Facility::kCounterTrap:
      return in_child(&TrialChild::try_counter_trap);
    case Facility::kCallFilter:
      return in_child(&TrialChild::try_call_filter);
    case Facility::kCallDispatch:
      return in_child(&TrialChild::try_call_dispatch);
    case Facility::kCpuidFaulting:
      return in_child(&TrialChild::try_cpuid_faulting);
    case Facility::kDebugRegisters:
      return in_child(&TrialChild::try_debug_registers);
    case Facility::kPagemapScan:
      return in_child(&TrialChild::try_pagemap_scan);
    case Facility::kWriteTracking:
      return in_child(&TrialChild::try_write_tracking);
    case Facility::kFixedLayout:
      break;
  }
  return try_fixed_layout();
}

}  // namespace

Result<> try_facility(Facility facility) {
  return run_on_supervisor_thread<void>([&] { return try_on_this_thread(facility); });
}

}  // namespace drec
