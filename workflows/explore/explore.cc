#include "drec/explore.h"

#include <algorithm>
#include <atomic>

#include "base/error.h"
#include "workflows/explore/entries.h"
#include "workflows/explore/frontier.h"
#include "workflows/explore/kept_failure.h"

namespace drec {
namespace exploring {
namespace {

using Yield = FaultRuns::Yield;

Result<> check(const ExploreOptions& options) {
  constexpr ErrorKind kInvalid = ErrorKind::kInvalidArgument;
  constexpr unsigned kGreatestDepth = 8;
  if (options.command.empty())
    return Error{kInvalid, "there is nothing to explore; give a command"};
  if (options.faults == Faults{}) return Error{kInvalid, "choose at least one kind of fault"};
  if (options.depth == 0 || options.depth > kGreatestDepth) {
    return make_error(kInvalid, "the depth must be from 1 to {}", kGreatestDepth);
  }
  for (const int status : options.accepted_statuses) {
    if (status < 0 || status > UINT8_MAX) {
      return make_error(kInvalid, "{} is no exit status; they go from 0 to 255", status);
    }
  }
  return drec::check(options.campaign);
}

// The sequences of each depth follow from the runs of the one before. So every shard makes those
// runs, and the shards share out only the last depth, which has by far the most.
class Exploration {
 public:
  Exploration(const ExploreOptions& options, const ResultFolder& folder, const Sandbox* sandbox)
      : options_(options),
        campaign_(options.campaign),
        folder_(folder),
        runs_(options, sandbox, herald_) {
    if (sandbox == nullptr && campaign_.jobs == 0) campaign_.jobs = 1;
  }

  Result<ExploreResult> run() && {
    DREC_TRY(ledger_.begin(ledger_in(folder_.path()), head_of(options_)));
    const Result<> tried = try_all_depths();
    const bool is_finished = !campaign_.stop.stop_requested();
    if (is_finished) {
      DREC_TRY(tried);
      DREC_TRY(ledger_.finish());
    }
    return std::move(tally_).finish(folder_.path(), is_finished);
  }

 private:
  Result<> try_all_depths() {
    frontier_.note_pass(0, {}, DREC_TRY(runs_.begin()));
    for (unsigned depth = 1; depth <= options_.depth; ++depth) {
      std::optional<std::vector<Suspect>> suspects = frontier_.go_deeper();
      if (!suspects) {
        herald_.warn(fmt::format(
            "depth {} would take more than {} runs, so it is left out; try fewer kinds of fault",
            depth, Frontier::kMostSequences));
        return enter({.leaves_depth_out = true});
      }
      is_last_depth_ = depth == options_.depth;
      if (is_last_depth_) {
        std::erase_if(*suspects, [&](const Suspect& one) { return !is_own_suspect(one); });
      }
      DREC_TRY(try_all(*suspects));
    }
    return {};
  }

  Result<> try_all(const std::vector<Suspect>& suspects) {
    std::vector<std::uint64_t> first_numbers;
    for (const Suspect& suspect : suspects) {
      first_numbers.push_back(progress_.total);
      progress_.total += suspect.sequences.size();
    }
    std::atomic<std::size_t> next = 0;
    return run_jobs(campaign_, [&]() -> Result<bool> {
      const std::size_t index = next++;
      if (index >= suspects.size()) return false;
      DREC_TRY(try_suspect(suspects[index], first_numbers[index]));
      return true;
    });
  }

  Result<> try_suspect(const Suspect& suspect, std::uint64_t number) {
    Entry entry{suspect.hash()};
    Result<> tried;
    for (const Choices& sequence : suspect.sequences) {
      tried = try_sequence(suspect, sequence, number++, entry);
      if (!tried) break;
      ++entry.runs;
      count_run();
    }
    // Also after a stop, which is to keep what was found.
    if (is_own_suspect(suspect)) DREC_TRY(enter(std::move(entry)));
    return tried;
  }

  Result<> try_sequence(const Suspect& suspect, const Choices& sequence, std::uint64_t number,
                        Entry& entry) {
    const FaultRun run =
        DREC_TRY(runs_.make(sequence, is_last_depth_ ? Yield::kOutcome : Yield::kSurvey));
    if (run.choices_missed > 0) {
      ++entry.missed_runs;
      return run.has_passed ? Result<>{} : runs_.check_that_it_still_passes();
    }
    if (run.has_passed) {
      if (!is_last_depth_) frontier_.note_pass(number, sequence, run.survey);
    } else if (entry.failure) {
      add_other_faults(*entry.failure, sequence, run.trial.ending);
    } else {
      entry.failure = DREC_TRY(confirm(suspect, sequence));
    }
    return {};
  }

  // The faults are to blame if the command fails with them again, and still passes without.
  Result<std::optional<ExploreFailure>> confirm(const Suspect& suspect, const Choices& sequence) {
    constexpr int kAttempts = 3;
    for (int attempt = 0; attempt < kAttempts; ++attempt) {
      FaultRun again = DREC_TRY(runs_.make(sequence, Yield::kLog));
      if (again.has_passed || again.choices_missed > 0) continue;
      DREC_TRY(runs_.check_that_it_still_passes());
      frontier_.note_failure(suspect);
      if (!is_own_suspect(suspect)) return std::optional{ExploreFailure{}};
      return std::optional{DREC_TRY(
          keep_failure(std::move(again.trial), sequence, folder_, campaign_.may_handle_sigsegv))};
    }
    herald_.warn(
        fmt::format("the command failed after {}, but only once in {} runs; drec hunt "
                    "looks for such failures",
                    describe(sequence), kAttempts + 1));
    return {std::nullopt};
  }

  bool is_own_suspect(const Suspect& suspect) const {
    return is_own(campaign_.shard, suspect.hash());
  }

  void count_run() {
    const std::lock_guard lock{mutex_};
    ++progress_.done;
    herald_.tell(progress_);
  }

  Result<> enter(Entry entry) {
    DREC_TRY(ledger_.append(encode_entry(entry)));
    const std::lock_guard lock{mutex_};
    tally_.add(std::move(entry));
    progress_.found = tally_.failures();
    return {};
  }

  const ExploreOptions& options_;
  CampaignOptions campaign_;
  const ResultFolder& folder_;
  Herald herald_{campaign_};
  FaultRuns runs_;
  Frontier frontier_;
  LedgerWriter ledger_;
  bool is_last_depth_ = false;

  std::mutex mutex_;
  CampaignProgress progress_;
  Tally tally_;
};

Result<ExploreResult> explore_into(const ResultFolder& folder, const ExploreOptions& options) {
  if (options.sandbox.empty()) return Exploration{options, folder, nullptr}.run();
  const Sandbox sandbox = DREC_TRY(Sandbox::open(options.sandbox, folder.path()));
  return Exploration{options, folder, &sandbox}.run();
}

}  // namespace
}  // namespace exploring

Result<ExploreResult> explore(const ExploreOptions& options) {
  DREC_TRY(exploring::check(options));
  const ResultFolder folder = DREC_TRY(ResultFolder::open(options.campaign.folder, "explore"));
  Result<ExploreResult> result = exploring::explore_into(folder, options);
  // A merge needs even the shard that found nothing.
  const bool is_needed = result && options.campaign.shard.count > 1;
  if (!is_needed && folder.remove_if_unused() && result) result->folder.clear();
  return result;
}

}  // namespace drec
