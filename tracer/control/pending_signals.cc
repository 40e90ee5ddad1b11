#include "tracer/control/pending_signals.h"

#include <sys/ptrace.h>

#include <array>
#include <span>

#include "base/error.h"

namespace drec {

Result<SignalSet> pending_signals(const StoppedTask& task) {
  constexpr int kBatch = 32;
  std::array<siginfo_t, kBatch> queued;
  SignalSet pending = 0;
  for (const std::uint32_t queue : {0U, std::uint32_t{PTRACE_PEEKSIGINFO_SHARED}}) {
    __ptrace_peeksiginfo_args batch{.off = 0, .flags = queue, .nr = kBatch};
    for (long count = kBatch; count == kBatch; batch.off += count) {
      count = ptrace(PTRACE_PEEKSIGINFO, raw(task.tid()), &batch, queued.data());
      if (count < 0) return system_failure("read the guest's pending signals");
      for (const siginfo_t& info : std::span{queued}.first(count)) {
        pending |= signal_bit(info.si_signo);
      }
    }
  }
  return pending;
}

}  // namespace drec
