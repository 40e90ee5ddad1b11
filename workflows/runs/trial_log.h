// The log of one run out of many. Most are never wanted, so it is written only on demand.
#pragma once

#include <memory>

#include "base/descriptor.h"
#include "drec/ending.h"

namespace drec {

class LogWriter;

// It holds the files that the guest mapped open, so it is for writing or dropping soon.
class TrialLog {
 public:
  TrialLog();
  TrialLog(std::unique_ptr<LogWriter> draft, Ending ending);
  TrialLog(TrialLog&& other) noexcept;
  TrialLog& operator=(TrialLog&& other) noexcept;
  ~TrialLog();

  // The whole log, in a file without a name: see path_to(). Once only. It fails if the trial was
  // not logged, or if the log outgrew its limit.
  Result<Descriptor> write();

 private:
  std::unique_ptr<LogWriter> draft_;
  Ending ending_;
};

}  // namespace drec
