// Doing a campaign's runs in parallel.
#pragma once

#include <functional>
#include <mutex>
#include <set>
#include <string>

#include "drec/campaign.h"
#include "drec/result.h"

namespace drec {

Result<> check(const CampaignOptions& options);

// Whether this shard does the work that has this number, or this hash.
constexpr bool is_own(Shard shard, std::uint64_t work) {
  return work % shard.count == shard.number - 1;
}

// Calls `work` on several threads, on each until it returns false. An error, or the campaign's
// stop, ends all of them after the calls that are under way.
Result<> run_jobs(const CampaignOptions& options, const std::function<Result<bool>()>& work);

// Calls the campaign's callbacks, one at a time. For any thread.
class Herald {
 public:
  explicit Herald(const CampaignOptions& options) : options_(options) {}

  void tell(const CampaignProgress& progress);
  // Runs repeat themselves, so it drops a warning that differs from an earlier one only in its
  // digits.
  void warn(const std::string& warning);

 private:
  const CampaignOptions& options_;
  std::mutex mutex_;
  std::set<std::string> warned_;
};

}  // namespace drec
