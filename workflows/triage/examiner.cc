#include "workflows/triage/examiner.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "workflows/triage/minimize.h"

namespace drec::triaging {
namespace {

using namespace std::chrono_literals;

constexpr std::uint64_t kFewestRuns = 3;
constexpr std::uint64_t kMostRuns = 20;
constexpr auto kTimeForRuns = 80ms;

// Addresses and schedules are not those of a native run, and may hide a crash.
constexpr int kMostRecordings = 3;

std::string output_of(const Run& run) {
  constexpr std::size_t kMostOfReport = 6000;
  constexpr std::size_t kMostBefore = 1500;
  const std::string_view errors = run.errors;
  const std::size_t start = run.complaint ? errors.rfind(run.complaint->text) : errors.size();
  const std::string_view earlier = errors.substr(0, start);
  return std::string{earlier.substr(earlier.size() - std::min(earlier.size(), kMostBefore))} +
         (run.complaint ? run.complaint->text.substr(0, kMostOfReport) : "");
}

Examination without_crash(const Run& run) {
  return {.exit_status = run.ending.exit_status(), .last_words = last_line_of(run.errors)};
}

}  // namespace

Result<Examination> Examiner::examine(const Content& input) {
  const Run first = DREC_TRY(target_.run(input, target_.timeout()));
  if (first.has_hung()) return Examination{Behaviour::kHangs};
  const Evidence evidence = first.has_crashed() ? evidence_from(first, symbols_) : Evidence{};
  const bool is_traced = first.has_crashed() && needs_replay(first, evidence);
  const std::uint64_t runs = options_.runs.value_or(
      std::clamp<std::uint64_t>(kTimeForRuns / (first.duration + 1ns), kFewestRuns, kMostRuns));
  // The recording is one of them.
  const std::uint64_t repeats = runs - std::min<std::uint64_t>(runs, is_traced ? 2 : 1);
  if (const auto other = DREC_TRY(repeat(input, first, repeats))) return Examination{*other};
  if (!first.has_crashed()) return without_crash(first);

  bool has_missed = false;
  Result<std::optional<Diagnosis>> found = is_traced
                                               ? diagnose_by_replay(input, has_missed)
                                               : std::optional{diagnose_fully(input, evidence)};
  if (const auto other = DREC_TRY(repeat(input, first, has_missed ? kMostRuns : 0))) {
    return Examination{*other};
  }
  if (found && !*found) return without_crash(first);
  if (found) return Examination{Behaviour::kCrashes, std::move(**found)};
  if (!is_stopped()) herald_.warn("cannot trace a crash: " + found.error().message);
  return Examination{Behaviour::kCrashes, diagnose_fully(input, evidence)};
}

Result<std::optional<Behaviour>> Examiner::repeat(const Content& input, const Run& first,
                                                  std::uint64_t count) {
  for (; count > 0 && !is_stopped(); --count) {
    const Run next = DREC_TRY(target_.run(input, target_.timeout()));
    if (next.has_crashed() != first.has_crashed()) return {Behaviour::kFlaky};
    if (next.has_hung()) return {Behaviour::kHangs};
  }
  return {std::nullopt};
}

Result<std::optional<Diagnosis>> Examiner::diagnose_by_replay(const Content& input,
                                                              bool& has_missed) {
  for (int tries = 0; tries < kMostRecordings && !is_stopped(); ++tries) {
    Run run = DREC_TRY(target_.record(input));
    if (run.has_crashed()) return diagnose_recorded(input, run, DREC_TRY(run.log.write()));
    has_missed = true;
  }
  return failure("it does not happen while drec records");
}

std::optional<Diagnosis> Examiner::diagnose_recorded(const Content& input, const Run& run,
                                                     const Descriptor& log) {
  Evidence evidence = evidence_from(run, symbols_);
  const Result<> added = add_replay(run, log, options_.campaign, symbols_, evidence);
  if (!added && !is_stopped()) herald_.warn("cannot trace a crash: " + added.error().message);
  if (evidence.is_false_alarm) return std::nullopt;
  return diagnose_fully(input, std::move(evidence));
}

Diagnosis Examiner::diagnose_fully(const Content& input, Evidence evidence) {
  if (!ends_in_wrapper(evidence)) return diagnose(evidence, symbols_);
  const Result<Run> run = target_.run_with_full_stacks(input);
  if (run && run->complaint && run->complaint->kind == evidence.kind) {
    Evidence full = evidence_from(*run, symbols_);
    evidence.stack = std::move(full.stack);
    evidence.deallocation = std::move(full.deallocation);
    evidence.allocation = std::move(full.allocation);
  }
  return diagnose(evidence, symbols_);
}

Result<RecordedCrash> Examiner::record_verified(const Content& input, const Cause& cause) {
  for (int tries = 0; tries < kMostRecordings && !is_stopped(); ++tries) {
    Run run = DREC_TRY(target_.record(input));
    if (!run.has_crashed()) continue;
    Descriptor log = DREC_TRY(run.log.write());
    std::optional<Diagnosis> diagnosis = diagnose_recorded(input, run, log);
    if (!diagnosis || !diagnosis->cause.shares_tie_with(cause)) continue;
    if (const auto flaw = find_flaw(log, options_.campaign.may_handle_sigsegv)) {
      return failure("{}", *flaw);
    }
    return RecordedCrash{std::move(log), std::move(diagnosis->crash), output_of(run)};
  }
  return failure("it does not crash in the same way while drec records");
}

Result<Bytes> Examiner::minimize(const Content& input, const Cause& cause) {
  constexpr std::chrono::seconds kLeastPatience{1};
  constexpr int kPatienceInRuns = 10;
  const Run original = DREC_TRY(target_.run(input, target_.timeout()));
  if (!original.has_crashed()) return input.bytes;
  const std::string symptom = symptom_of(original, symbols_);
  const std::chrono::nanoseconds patience =
      std::min(target_.timeout(), kLeastPatience + kPatienceInRuns * original.duration);

  const auto glance = [&](const Bytes& bytes) -> Result<Likeness> {
    if (is_stopped()) return failure("drec was interrupted");
    const Run run = DREC_TRY(target_.run({bytes, input.extension}, patience));
    if (run.has_hung()) return Likeness::kHangs;
    const bool is_alike = run.has_crashed() && symptom_of(run, symbols_) == symptom;
    return is_alike ? Likeness::kAlike : Likeness::kUnlike;
  };
  const auto is_same_bug = [&](const Bytes& bytes) -> Result<bool> {
    const Examination found = DREC_TRY(examine({bytes, input.extension}));
    return found.behaviour == Behaviour::kCrashes && found.diagnosis.cause.shares_tie_with(cause);
  };
  return triaging::minimize(input.bytes, {glance, is_same_bug});
}

}  // namespace drec::triaging
