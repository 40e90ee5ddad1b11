// From /proc, since PTRACE_PEEKSIGINFO takes time by the square of a queue's length.
#include "tracer/control/pending_signals.h"

#include <cstdlib>

#include "base/descriptor.h"
#include "base/error.h"
#include "base/process_maps.h"

namespace drec {
namespace {

std::uint64_t field_of(const std::string& status, std::string_view key, int base) {
  const std::size_t found = status.find(key);
  if (found == std::string::npos) return 0;
  return std::strtoull(status.c_str() + found + key.size(), nullptr, base);
}

}  // namespace

Result<SignalSet> pending_signals(const StoppedTask& task) {
  const std::string status = DREC_TRY(read_whole_file(proc_path(task.tid(), "status")));
  return field_of(status, "\nSigPnd:", 16) | field_of(status, "\nShdPnd:", 16);
}

Result<bool> has_trap_pending(const StoppedTask& task) {
  const std::string status = DREC_TRY(read_whole_file(proc_path(task.tid(), "status")));
  return (field_of(status, "\nSigPnd:", 16) & kTrapSignals & ~field_of(status, "\nSigBlk:", 16)) !=
         0;
}

Result<std::uint64_t> count_queued_signals(LiveTid task) {
  return field_of(DREC_TRY(read_whole_file(proc_path(task, "status"))), "\nSigQ:", 10);
}

}  // namespace drec
