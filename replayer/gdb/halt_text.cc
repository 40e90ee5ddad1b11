#include "replayer/gdb/halt_text.h"

#include <fmt/core.h>

#include "base/text.h"

namespace drec::gdb {
namespace {

std::string explain_end(const halt::EndOfHistory& end, int pid) {
  if (!end.ending) return "the log ends here, before the process did: " + end.truncation;
  switch (end.ending->kind) {
    case Ending::Kind::kExited:
      return fmt::format("process {} exits here with status {}", pid, end.ending->code);
    case Ending::Kind::kKilled:
      return fmt::format("process {} dies here of {}", pid, signal_name(end.ending->code));
    case Ending::Kind::kTimedOut:
      return fmt::format("process {} was ended here at its time limit", pid);
    case Ending::Kind::kAborted:
      break;
  }
  return "the recording was given up here: " + printable(end.ending->reason);
}

}  // namespace

std::string explain(const Halt& halt, const Timeline& timeline) {
  if (const auto* end = std::get_if<halt::EndOfHistory>(&halt)) {
    return explain_end(*end, raw(timeline.pid()));
  }
  if (const auto* diverged = std::get_if<halt::Diverged>(&halt)) {
    const Divergence& divergence = diverged->divergence;
    return fmt::format(
        "the replay diverged at event {}, and cannot go on: recorded {}; replayed {}",
        divergence.event, divergence.recorded, divergence.replayed);
  }
  if (std::holds_alternative<halt::StartOfHistory>(halt) && timeline.program().execs > 0) {
    return "this program began here, by exec; `monitor goto` leads to earlier events";
  }
  return {};
}

}  // namespace drec::gdb
