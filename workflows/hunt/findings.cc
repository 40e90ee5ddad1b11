#include "workflows/hunt/findings.h"

#include "base/error.h"

namespace drec::hunting {

Result<> Findings::count_pass(const Attempt& attempt) {
  const std::lock_guard lock{mutex_};
  return count(attempt, {});
}

Result<bool> Findings::count_failure(const Attempt& attempt, const std::string& signature) {
  const std::lock_guard lock{mutex_};
  DREC_TRY(count(attempt, {.failed = {{signature, 1}}}));
  return total_.failed[signature] == 1;
}

Result<> Findings::offer(const Symptom& symptom) {
  HuntFailure failure = symptom.failure;
  failure.log = DREC_TRY(folder_.keep(symptom.log, "failure"));
  const std::lock_guard lock{mutex_};
  const auto earlier = total_.examples.find(symptom.signature);
  const std::filesystem::path earlier_log =
      earlier != total_.examples.end() ? earlier->second.log : "";
  const Tally offered{.examples = {{symptom.signature, failure}}};
  total_.add(offered);
  unwritten_.add(offered);
  DREC_TRY(flush());
  const bool is_kept = total_.examples[symptom.signature].log == failure.log;
  const std::filesystem::path spare = is_kept ? earlier_log : failure.log;
  std::error_code stays;
  if (!spare.empty()) std::filesystem::remove(folder_.path() / spare, stays);
  return {};
}

Result<Tally> Findings::close() {
  const std::lock_guard lock{mutex_};
  DREC_TRY(flush());
  return total_;
}

Findings::Counts Findings::counts() const {
  const std::lock_guard lock{mutex_};
  return {total_.runs, total_.failed_runs(), total_.failed.size()};
}

Result<> Findings::count(const Attempt& attempt, Tally run) {
  run.runs = 1;
  for (const std::string& kind : attempt.kinds) run.tried[kind] = 1;
  total_.add(run);
  unwritten_.add(run);
  // So the ledger grows only with the logarithm of the runs.
  return 4 * unwritten_.runs > total_.runs ? flush() : Result<>{};
}

Result<> Findings::flush() {
  const SteadyClock::time_point now = SteadyClock::now();
  unwritten_.duration = now - std::exchange(last_flush_, now);
  total_.duration += unwritten_.duration;
  return ledger_.append(encode_tally(std::exchange(unwritten_, {})));
}

}  // namespace drec::hunting
