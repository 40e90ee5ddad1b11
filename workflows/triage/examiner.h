// The work on one input.
#pragma once

#include "workflows/campaign/jobs.h"
#include "workflows/triage/diagnosis.h"

namespace drec::triaging {

enum class Behaviour : std::uint8_t { kCrashes, kDoesNotCrash, kFlaky, kHangs };

struct Examination {
  Behaviour behaviour = Behaviour::kDoesNotCrash;
  Diagnosis diagnosis{};  // With kCrashes.
  // Of its last run.
  int exit_status = 0;
  std::string last_words{};
};

struct RecordedCrash {
  Descriptor log;
  Crash crash;
  std::string output;
};

// For any thread. What it gives once the campaign is stopped means nothing.
class Examiner {
 public:
  Examiner(const TriageOptions& options, const Target& target, Herald& herald)
      : options_(options), target_(target), herald_(herald), symbols_(options.debug_folders) {}

  Result<Examination> examine(const Content& input);
  // A log that is verified, and that shows this cause. An error says why there is none.
  Result<RecordedCrash> record_verified(const Content& input, const Cause& cause);
  Result<Bytes> minimize(const Content& input, const Cause& cause);

 private:
  // Nothing if all of these runs end as the first did.
  Result<std::optional<Behaviour>> repeat(const Content& input, const Run& first,
                                          std::uint64_t count);
  // These two give nothing if the log shows that it was no crash.
  Result<std::optional<Diagnosis>> diagnose_by_replay(const Content& input, bool& has_missed);
  std::optional<Diagnosis> diagnose_recorded(const Content& input, const Run& run,
                                             const Descriptor& log);
  Diagnosis diagnose_fully(const Content& input, Evidence evidence);
  bool is_stopped() const { return options_.campaign.stop.stop_requested(); }

  const TriageOptions& options_;
  const Target& target_;
  Herald& herald_;
  origin::Symbols symbols_;
};

}  // namespace drec::triaging
