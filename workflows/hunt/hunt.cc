#include "drec/hunt.h"

#include <algorithm>
#include <atomic>

#include "base/dice.h"
#include "base/error.h"
#include "workflows/campaign/jobs.h"
#include "workflows/hunt/explanation.h"
#include "workflows/hunt/findings.h"
#include "workflows/hunt/reduction.h"

namespace drec {
namespace hunting {
namespace {

using namespace std::chrono_literals;

constexpr std::uint64_t kDefaultRuns = 10'000;
constexpr Duration kDefaultBudget = 1min;
constexpr std::uint64_t kRunsPerPlainRun = 17;  // A prime, so that shards share them.
constexpr std::uint64_t kFailuresOfBrokenCommand = 10;
constexpr std::size_t kMostKindsOfFailure = 100;

struct Unreduced {
  Recipe recipe;
  Symptom symptom;
};

class Hunt {
 public:
  Hunt(const HuntOptions& options, const Sandbox* sandbox, Findings& findings)
      : options_(options), findings_(findings), runner_(options, sandbox) {
    if (!options.runs && !options.budget) {
      runs_ = kDefaultRuns;
      budget_ = kDefaultBudget;
    }
  }

  Result<> run() {
    // Alone, so that a command which cannot start says so once, and the others have a time limit.
    CampaignOptions alone = options_.campaign;
    alone.jobs = 1;
    DREC_TRY(run_jobs(alone, [&]() -> Result<bool> {
      DREC_TRY(make_run());
      return false;
    }));
    DREC_TRY(run_jobs(options_.campaign, [&] { return make_run(); }));
    if (!has_passed_) return {};
    end_of_reductions_ =
        SteadyClock::now() + std::max<Duration>(30s, 50 * runner_.usual_duration());
    return run_jobs(options_.campaign, [&] { return reduce_next(); });
  }

 private:
  bool is_over() const {
    const Findings::Counts counts = findings_.counts();
    if (counts.runs == 0) return false;
    if (budget_ && SteadyClock::now() - start_ >= *budget_) return true;
    if (!has_passed_) return counts.failed >= kFailuresOfBrokenCommand;
    return options_.all ? counts.kinds >= kMostKindsOfFailure : counts.failed > 0;
  }

  Duration timeout() const {
    if (options_.campaign.timeout) return *options_.campaign.timeout;
    if (!has_passed_) return std::max(budget_.value_or(kDefaultBudget), kDefaultBudget);
    return std::max<Duration>(5s, 10 * slowest_pass_.load());
  }

  // False if there is none left to make.
  Result<bool> make_run() {
    const Shard shard = options_.campaign.shard;
    if (is_over()) return false;
    const std::uint64_t number = own_runs_++ * shard.count + shard.number - 1;
    if (runs_ && number >= *runs_) return false;

    const bool is_plain = number % kRunsPerPlainRun == 0;
    Attempt attempt = DREC_TRY(is_plain ? runner_.follow({}, timeout())
                                        : runner_.run_seeded(mix({seed_, number}), timeout()));
    if (runner_.is_stopped()) return false;
    for (const std::string& warning : attempt.trial.warnings) herald_.warn(warning);
    DREC_TRY(attempt.has_failed() ? note_failure(attempt) : note_pass(attempt));
    const Findings::Counts counts = findings_.counts();
    herald_.tell({counts.runs, budget_ ? 0 : own_share(), counts.failed});
    return true;
  }

  std::uint64_t own_share() const {
    const auto [number, count] = options_.campaign.shard;
    return *runs_ / count + (*runs_ % count >= number ? 1 : 0);
  }

  Result<> note_pass(const Attempt& attempt) {
    // A race between two jobs loses little.
    slowest_pass_ = std::max(slowest_pass_.load(), attempt.own_time);
    has_passed_ = true;
    return findings_.count_pass(attempt);
  }

  Result<> note_failure(Attempt& attempt) {
    Symptom symptom = DREC_TRY(examine(attempt, options_.campaign));
    if (!DREC_TRY(findings_.count_failure(attempt, symptom.signature))) return {};
    symptom.failure.perturbations = explain(attempt);
    DREC_TRY(keep(symptom));
    if (findings_.counts().kinds == kMostKindsOfFailure) {
      herald_.warn(fmt::format("the hunt ends at {} kinds of failure", kMostKindsOfFailure));
    }
    symptom.log = {};
    const std::lock_guard lock{mutex_};
    unreduced_.push_back({std::move(attempt.recipe), std::move(symptom)});
    return {};
  }

  Result<> keep(Symptom& symptom) {
    symptom.failure.first_seen = SteadyClock::now() - start_;
    symptom.failure.flaw =
        find_flaw(symptom.log, options_.campaign.may_handle_sigsegv).value_or("");
    return findings_.offer(symptom);
  }

  Result<bool> reduce_next() {
    std::unique_lock lock{mutex_};
    if (unreduced_.empty()) return false;
    Unreduced next = std::move(unreduced_.back());
    unreduced_.pop_back();
    lock.unlock();
    std::optional<Symptom> reduced = DREC_TRY(reduce(
        runner_, next.recipe, next.symptom, {timeout(), end_of_reductions_}, options_.campaign));
    if (reduced) DREC_TRY(keep(*reduced));
    return true;
  }

  const HuntOptions& options_;
  Findings& findings_;
  Runner runner_;
  Herald herald_{options_.campaign};
  std::optional<std::uint64_t> runs_ = options_.runs;
  std::optional<Duration> budget_ = options_.budget;
  const std::uint64_t seed_ = options_.seed ? *options_.seed : fresh_seed();
  const SteadyClock::time_point start_ = SteadyClock::now();

  SteadyClock::time_point end_of_reductions_;

  std::atomic<std::uint64_t> own_runs_ = 0;
  std::atomic<bool> has_passed_ = false;
  std::atomic<Duration> slowest_pass_{};
  std::mutex mutex_;
  std::vector<Unreduced> unreduced_;
};

Result<> check(const HuntOptions& options) {
  const auto invalid = [](const char* why) { return Error{ErrorKind::kInvalidArgument, why}; };
  if (options.command.empty()) return invalid("there is nothing to hunt in; give a command");
  if (options.runs == std::uint64_t{0}) return invalid("a hunt needs at least one run");
  if (options.budget && *options.budget <= 0s) return invalid("the budget must be above zero");
  return drec::check(options.campaign);
}

Result<HuntResult> hunt_into(const ResultFolder& folder, const HuntOptions& options) {
  std::optional<Sandbox> sandbox;
  if (!options.sandbox.empty()) sandbox = DREC_TRY(Sandbox::open(options.sandbox, folder.path()));
  LedgerWriter ledger;
  DREC_TRY(ledger.begin(ledger_in(folder.path()), head_of(options)));
  Findings findings{folder, ledger};
  const Result<> hunted = Hunt{options, sandbox ? &*sandbox : nullptr, findings}.run();
  HuntResult result = result_of(DREC_TRY(findings.close()), folder.path());
  if (!hunted && result.failures.empty()) return hunted.error();
  if (!hunted) Herald{options.campaign}.warn("the hunt cannot go on: " + hunted.error().message);
  result.command = options.command;
  result.interrupted = !hunted || options.campaign.stop.stop_requested();
  if (!result.interrupted) DREC_TRY(ledger.finish());
  return result;
}

}  // namespace
}  // namespace hunting

Result<HuntResult> hunt(const HuntOptions& options) {
  DREC_TRY(hunting::check(options));
  const ResultFolder folder = DREC_TRY(ResultFolder::open(options.campaign.folder, "hunt"));
  Result<HuntResult> result = hunting::hunt_into(folder, options);
  // A merge needs every shard's folder.
  const bool is_needed = result && options.campaign.shard.count > 1;
  if (!is_needed && folder.remove_if_unused() && result) result->folder.clear();
  return result;
}

}  // namespace drec
