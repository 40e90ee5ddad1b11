// A hunt's count of runs, and one log of each kind of failure.
#pragma once

#include <mutex>

#include "base/steady_clock.h"
#include "workflows/campaign/result_folder.h"
#include "workflows/hunt/hunt_ledger.h"
#include "workflows/hunt/symptom.h"

namespace drec::hunting {

// For any thread.
class Findings {
 public:
  Findings(const ResultFolder& folder, LedgerWriter& ledger) : folder_(folder), ledger_(ledger) {}

  Result<> count_pass(const Attempt& attempt);
  // True if it is the first of its kind.
  Result<bool> count_failure(const Attempt& attempt, const std::string& signature);
  // Its log stays if none of its kind tells more.
  Result<> offer(const Symptom& symptom);
  // Writes down all that was counted.
  Result<Tally> close();

  struct Counts {
    std::uint64_t runs = 0;
    std::uint64_t failed = 0;
    std::size_t kinds = 0;
  };
  Counts counts() const;

 private:
  Result<> count(const Attempt& attempt, Tally run);
  Result<> flush();

  const ResultFolder& folder_;
  LedgerWriter& ledger_;
  mutable std::mutex mutex_;
  Tally total_;
  Tally unwritten_;
  SteadyClock::time_point last_flush_ = SteadyClock::now();
};

}  // namespace drec::hunting
