#include "workflows/campaign/jobs.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <vector>

#include "base/descriptor_limit.h"
#include "base/error.h"
#include "base/thread.h"
#include "base/x86_64/cpu_features.h"

namespace drec {
namespace {

constexpr unsigned kMostJobs = 1024;
constexpr std::size_t kDescriptorsPerJob = 128;  // Two for each mapped file, and some pipes.
constexpr std::uint32_t kMostShards = 100'000;

unsigned count_cores() {
  cpu_set_t cores{};
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

}  // namespace

Result<> check(const CampaignOptions& options) {
  constexpr ErrorKind kInvalid = ErrorKind::kInvalidArgument;
  const auto [number, count] = options.shard;
  if (options.jobs > kMostJobs)
    return make_error(kInvalid, "there can be at most {} jobs", kMostJobs);
  if (count > kMostShards)
    return make_error(kInvalid, "there can be at most {} shards", kMostShards);
  if (number == 0 || number > count) {
    return make_error(kInvalid, "there is no shard {0}/{1}; they count from 1 to {1}", number,
                      count);
  }
  if (options.timeout && options.timeout->count() <= 0) {
    return make_error(kInvalid, "the time limit must be above zero");
  }
  return check_cpu_has(options.cpu);
}

Result<> run_jobs(const CampaignOptions& options, const std::function<Result<bool>()>& work) {
  std::mutex mutex;
  Result<> outcome;
  std::atomic<bool> has_failed = false;
  const auto fail = [&](const Error& error) {
    const std::lock_guard lock{mutex};
    if (!has_failed.exchange(true)) outcome = error;
  };
  const auto job = [&] {
    try {
      while (!has_failed && !options.stop.stop_requested()) {
        const Result<bool> goes_on = work();
        if (!goes_on) fail(goes_on.error());
        if (!goes_on || !*goes_on) return;
      }
    } catch (const std::exception& exception) {
      fail(failure("a job failed: {}", exception.what()));
    }
  };

  const unsigned jobs = options.jobs != 0 ? options.jobs : count_cores();
  make_room_for_descriptors(jobs * kDescriptorsPerJob);
  std::vector<std::jthread> threads;
  for (unsigned left = jobs; left > 0 && !has_failed; --left) {
    Result<std::jthread> thread = start_thread("drec-job", job);
    if (thread) {
      threads.push_back(*std::move(thread));
    } else {
      fail(thread.error());
    }
  }
  threads.clear();
  return outcome;
}

void Herald::tell(const CampaignProgress& progress) {
  const std::lock_guard lock{mutex_};
  if (options_.on_progress) options_.on_progress(progress);
}

void Herald::warn(const std::string& warning) {
  constexpr std::size_t kMostWarnings = 50;
  std::string gist = warning;
  std::erase_if(gist, [](char letter) { return letter >= '0' && letter <= '9'; });
  const std::lock_guard lock{mutex_};
  if (warned_.size() < kMostWarnings && warned_.insert(std::move(gist)).second &&
      options_.on_warning) {
    options_.on_warning(warning);
  }
}

}  // namespace drec
