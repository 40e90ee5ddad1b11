#include "workflows/compare/referee.h"

#include <algorithm>

#include "base/error.h"
#include "base/scratch_file.h"
#include "base/text.h"
#include "workflows/compare/placeholders.h"
#include "workflows/diff/compare_logs.h"

namespace drec::comparing {
namespace {

constexpr std::array kSides{"old", "new"};

// A command that tosses a coin passes for stable once in 2^(2 * this) inputs.
constexpr int kRepeatsWhenWary = 6;
// Of the differences that give no cause for doubt, this many are repeated, and then one in as many.
constexpr std::uint64_t kSpotChecks = 16;

bool has_timed_out(const Outcome& outcome) {
  return outcome.ending.kind == Ending::Kind::kTimedOut;
}

// Differs once the file has been written or removed.
auto state_of(const std::filesystem::path& file) {
  std::error_code ignored;
  return std::pair{std::filesystem::last_write_time(file, ignored),
                   std::filesystem::file_size(file, ignored)};
}

std::string explain_noise(const std::vector<std::string>& unsteady) {
  if (unsteady.empty()) return "it may depend on files that it changes, or on the network";
  std::string text;
  for (const std::string& noise : unsteady) text += (text.empty() ? "" : "; ") + noise;
  return text;
}

}  // namespace

Referee::Referee(const Job& job, const CampaignOptions& campaign, Herald& herald)
    : job_(job),
      campaign_(campaign),
      herald_(herald),
      names_{find_own_names(job.commands[0], job.commands[1]),
             find_own_names(job.commands[1], job.commands[0])} {}

Result<Ruling> Referee::rule_on(const CompareInput& input) {
  Pair first = DREC_TRY(run_both(input, /*is_logged=*/false));
  Contrast found = contrast(first[0].outcome, first[1].outcome, job_.is_strict);
  // Pids count up, as a range does. Results that happen to equal them will not do so twice.
  if (found.has_forgiven_pid) {
    first = DREC_TRY(run_both(input, /*is_logged=*/false));
    found = contrast(first[0].outcome, first[1].outcome, job_.is_strict);
  }
  const int timeouts = has_timed_out(first[0].outcome) + has_timed_out(first[1].outcome);
  if (timeouts == 2) return Ruling::kTimedOut;
  if (found.differs_in.empty()) return found.has_forgiven ? Ruling::kForgiven : Ruling::kAlike;

  // A busy machine can cause a time-out, but each repetition of one is slow.
  const bool is_thorough = is_wary() || timeouts > 0;
  const int repeats = timeouts > 0 ? 1 : is_thorough ? kRepeatsWhenWary : is_worth_repeating(first);
  for (int done = 0; done < repeats; ++done) {
    if (DREC_TRY(repeats_itself(first, input))) continue;
    if (timeouts == 0) be_wary();
    return Ruling::kUnstable;
  }
  return is_thorough ? Ruling::kConfirmed : Ruling::kDifferent;
}

bool Referee::is_worth_repeating(const Pair& first) {
  const std::uint64_t earlier = differences_++;
  return earlier < kSpotChecks || earlier % kSpotChecks == 0 || !first[0].trial.unsteady.empty() ||
         !first[1].trial.unsteady.empty();
}

Result<bool> Referee::repeats_itself(const Pair& first, const CompareInput& input) {
  for (const std::size_t side : {0, 1}) {
    const Outcome& before = first[side].outcome;
    const Run again = DREC_TRY(run(side, input, /*is_logged=*/false));
    if (has_timed_out(before) && has_timed_out(again.outcome)) continue;
    if (contrast(before, again.outcome, job_.is_strict).differs_in.empty()) continue;
    const bool is_slow = has_timed_out(before) || has_timed_out(again.outcome);
    herald_.warn(
        fmt::format("the {} command does not always do the same on one input: {}", kSides[side],
                    is_slow ? "it sometimes times out" : explain_noise(again.trial.unsteady)));
    return false;
  }
  return true;
}

Result<Referee::Run> Referee::run(std::size_t side, const CompareInput& input, bool is_logged) {
  Outcome outcome;
  TrialPlan plan = plan_trial(campaign_, fill_in(job_.commands[side], job_.variables, input));
  if (job_.has_files() && plan.record.command == job_.commands[side]) plan.input = input.file;
  plan.is_logged = is_logged;
  plan.record.steady = true;
  plan.record.timeout = job_.timeout;
  plan.record.on_start = [&](int pid) { outcome.pid = pid; };
  plan.on_output = [&](Channel channel, std::string_view bytes) {
    if (channel == Channel::kStderr && job_.ignores_stderr) return;
    outcome.printed[static_cast<std::size_t>(channel)].append(bytes);
  };
  const auto input_before = state_of(input.file);
  Result<Trial> trial = run_trial(std::move(plan));
  if (campaign_.stop.stop_requested()) return failure("stopped");
  if (!trial) {
    return make_error(trial.error().kind, "the {} command, on {}: {}", kSides[side],
                      describe(job_.variables, input), trial.error().message);
  }
  if (state_of(input.file) != input_before) {
    return failure(
        "{} has changed while the {} command ran on it, so the runs cannot be compared; let the "
        "command work on a copy",
        describe(job_.variables, input), kSides[side]);
  }
  DREC_TRY(check_start(side, *trial));
  for (const std::string& warning : trial->warnings) herald_.warn(warning);
  outcome.ending = trial->ending;
  outcome.names = &names_[side];
  outcome.has_random_layout = std::ranges::any_of(
      trial->unsteady, [](const std::string& noise) { return noise.starts_with("addresses"); });
  return Run{std::move(outcome), *std::move(trial)};
}

Result<Referee::Pair> Referee::run_both(const CompareInput& input, bool is_logged) {
  Pair pair;
  for (const std::size_t side : {0, 1}) pair[side] = DREC_TRY(run(side, input, is_logged));
  return pair;
}

// A loader or a shell that cannot start the program says so, and exits with 126 or 127.
Result<> Referee::check_start(std::size_t side, const Trial& trial) {
  const int status = trial.ending.exit_status();
  if ((status != 126 && status != 127) || trial.last_errors.empty()) return {};
  const std::string complaint = printable(last_line_of(trial.last_errors));
  if (complaint.find("error while loading shared libraries") != std::string::npos) {
    return make_error(ErrorKind::kNotExecutable, "the {} command does not start: {}", kSides[side],
                      complaint);
  }
  herald_.warn(fmt::format("the {} command exited with {}, as if it could not start: {}",
                           kSides[side], status, complaint));
  return {};
}

Result<Descriptor> Referee::verified_log(std::size_t side, Run& run) const {
  Descriptor log = DREC_TRY(run.trial.log.write());
  const std::optional<std::string> flaw = find_flaw(log, campaign_.may_handle_sigsegv);
  if (flaw) return failure("the {} command's log is of no use: {}", kSides[side], *flaw);
  return log;
}

std::optional<Difference> Referee::find_first_difference(const Descriptor& old_log,
                                                         const Descriptor& new_log) {
  const auto find = [&](Strictness strictness) {
    const Result<Diff> compared = compare_logs({path_to(old_log), path_to(new_log)},
                                               {campaign_.may_handle_sigsegv, strictness});
    if (!compared) herald_.warn("cannot say where two runs differ: " + compared.error().message);
    return compared ? compared->first_difference : std::nullopt;
  };
  std::optional<Difference> first = find(Strictness::kForgiving);
  // That two interpreters open different scripts is no news.
  if (first && first->kind == "arguments" && names_[0].are_quoted_in(first->a.text) &&
      names_[1].are_quoted_in(first->b.text)) {
    first = find(Strictness::kOutcome);
  }
  // diff forgives more than a comparison, such as times of day.
  return first ? first : find(Strictness::kExact);
}

Result<CompareExample> Referee::record_example(const CompareInput& input,
                                               const ResultFolder& folder,
                                               const std::string& stem) {
  Pair pair = DREC_TRY(run_both(input, /*is_logged=*/true));
  const Contrast found = contrast(pair[0].outcome, pair[1].outcome, job_.is_strict);
  CompareExample example;
  example.input = input;
  example.differs_in = found.differs_in;
  example.old_run = {pair[0].outcome.ending, found.excerpts[0], {}};
  example.new_run = {pair[1].outcome.ending, found.excerpts[1], {}};
  if (found.differs_in.empty()) {
    example.problem = "they did not differ when they ran again";
    return example;
  }
  const std::array logs{verified_log(0, pair[0]), verified_log(1, pair[1])};
  for (const Result<Descriptor>& log : logs) {
    if (log) continue;
    example.problem = log.error().message;
    return example;
  }
  example.first_difference = find_first_difference(*logs[0], *logs[1]);
  example.old_run.log = DREC_TRY(folder.keep(*logs[0], stem + ".old"));
  example.new_run.log = DREC_TRY(folder.keep(*logs[1], stem + ".new"));
  return example;
}

}  // namespace drec::comparing
