#include "workflows/runs/trial_log.h"

#include "base/error.h"
#include "logformat/log_writer.h"

namespace drec {

TrialLog::TrialLog() = default;
TrialLog::TrialLog(std::unique_ptr<LogWriter> draft, Ending ending)
    : draft_(std::move(draft)), ending_(std::move(ending)) {}
TrialLog::TrialLog(TrialLog&& other) noexcept = default;
TrialLog& TrialLog::operator=(TrialLog&& other) noexcept = default;
TrialLog::~TrialLog() = default;

Result<Descriptor> TrialLog::write() {
  if (!draft_) return failure("this run has no log; please report this as a bug");
  return std::exchange(draft_, nullptr)->finish_draft(ending_);
}

}  // namespace drec
