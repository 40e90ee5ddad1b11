#include "drec/compare.h"

#include <atomic>
#include <mutex>

#include "base/error.h"
#include "base/text.h"
#include "workflows/compare/findings.h"
#include "workflows/compare/placeholders.h"
#include "workflows/compare/referee.h"

namespace drec {
namespace comparing {
namespace {

constexpr const char* kKind = "compare";

class Campaign {
 public:
  Campaign(const Job& job, const InputFiles& files, const CampaignOptions& options,
           const ResultFolder& folder, Herald& herald)
      : job_(job),
        files_(files),
        options_(options),
        folder_(folder),
        herald_(herald),
        referee_(job, options, herald),
        findings_(job, options.shard),
        plan_(findings_.plan()) {}

  Result<Comparison> run() {
    DREC_TRY(open_ledger());
    const Result<> worked = work();
    if (options_.stop.stop_requested()) return findings_.conclude(/*is_interrupted=*/true);
    DREC_TRY(worked);
    DREC_TRY(ledger_.finish());
    return findings_.conclude(/*is_interrupted=*/false);
  }

  bool has_tried_any() const { return findings_.progress().done > 0; }

 private:
  Result<> open_ledger() {
    const std::filesystem::path file = ledger_in(folder_.path());
    const LedgerHead head{kKind, encode_job(job_), options_.shard};
    std::error_code ignored;
    if (!std::filesystem::exists(file, ignored)) return ledger_.begin(file, head);

    LedgerReader earlier = DREC_TRY(LedgerReader::open(file));
    const std::string folder = printable(folder_.path().native());
    const auto& [kind, job, shard] = earlier.head();
    if (kind != head.kind || job != head.job || shard != head.shard) {
      bool is_used = false;
      DREC_TRY(earlier.read([&](const std::string&) {
        is_used = true;
        return Result<>{};
      }));
      if (!is_used) return ledger_.begin(file, head);
      return make_error(ErrorKind::kInvalidArgument,
                        "{} holds results for other commands, programs, inputs, options or another "
                        "shard; remove it, or choose another folder",
                        folder);
    }
    DREC_TRY(findings_.take_all(earlier, folder_.path()));
    findings_.forget_examples_with_lost_logs();
    if (findings_.count(Ruling::kUnstable) > 0) referee_.be_wary();
    if (has_tried_any()) {
      herald_.warn(fmt::format("{} already holds the results of {} inputs, which do not run again",
                               folder, findings_.progress().done));
    }
    return ledger_.resume(file, earlier);
  }

  Result<> work() {
    DREC_TRY(for_each(findings_.steps(), &Campaign::try_step));
    if (referee_.is_wary()) DREC_TRY(for_each(findings_.steps(), &Campaign::confirm_step));
    DREC_TRY(for_each(plan_.cells_of(options_.shard), &Campaign::search_cell));
    wanted_examples_ = findings_.wanted_examples();
    return for_each({0, wanted_examples_.size()}, &Campaign::record_example);
  }

  Result<> for_each(Stretch numbers, Result<> (Campaign::*task)(std::uint64_t)) {
    std::atomic<std::uint64_t> next = numbers.first;
    return run_jobs(options_, [&]() -> Result<bool> {
      const std::uint64_t number = next++;
      if (number >= numbers.end) return false;
      DREC_TRY((this->*task)(number));
      return true;
    });
  }

  Result<> try_step(std::uint64_t step) {
    if (ask(&Findings::ruling_of, step) != Ruling::kUntried) return {};
    const CompareInput input = input_at(plan_.index_of_step(step));
    const Ruling ruling = DREC_TRY(referee_.rule_on(input));
    return note(Tried{step, ruling, ruling == Ruling::kAlike ? "" : input.file.native()});
  }

  // It was taken on trust before some other input proved unstable.
  Result<> confirm_step(std::uint64_t step) {
    if (ask(&Findings::ruling_of, step) != Ruling::kDifferent) return {};
    const Ruling again = DREC_TRY(referee_.rule_on(input_at(plan_.index_of_step(step))));
    return note(Tried{step, is_different(again) ? again : Ruling::kUnstable});
  }

  Result<> search_cell(std::uint64_t cell) {
    if (ask(&Findings::has_searched, cell)) return {};
    const Probe probe = [this](std::uint64_t index) -> Result<bool> {
      if (const std::optional<bool> known = ask(&Findings::earlier_probe, index)) return *known;
      const bool differs = is_different(DREC_TRY(referee_.rule_on(input_at(index))));
      DREC_TRY(note(Probed{index, differs}));
      return differs;
    };
    std::vector<Box> boxes = DREC_TRY(
        find_borders(plan_, cell, ask(&Findings::samples_in, cell), job_.nearest_to_zero(), probe));
    return note(Searched{cell, std::move(boxes)});
  }

  Result<> record_example(std::uint64_t nth) {
    const std::uint64_t index = wanted_examples_[nth];
    if (ask(&Findings::has_example, index)) return {};
    Recorded recorded{index, DREC_TRY(referee_.record_example(input_at(index), folder_,
                                                              fmt::format("input-{}", index)))};
    DREC_TRY(ledger_.append(encode_entry(recorded)));
    place_logs(recorded.example, folder_.path());
    take(std::move(recorded));
    return {};
  }

  CompareInput input_at(std::uint64_t index) const {
    if (job_.has_files()) return {{}, files_.paths[index]};
    return {job_.values_at(plan_.grid().point_at(index)), {}};
  }

  template <typename Answer>
  Answer ask(Answer (Findings::*question)(std::uint64_t) const, std::uint64_t number) {
    const std::lock_guard lock{mutex_};
    return (findings_.*question)(number);
  }

  Result<> note(Entry entry) {
    DREC_TRY(ledger_.append(encode_entry(entry)));
    take(std::move(entry));
    return {};
  }

  void take(Entry entry) {
    const std::lock_guard lock{mutex_};
    findings_.take(std::move(entry));
    herald_.tell(findings_.progress());
  }

  const Job& job_;
  const InputFiles& files_;
  const CampaignOptions& options_;
  const ResultFolder& folder_;
  Herald& herald_;
  Referee referee_;
  LedgerWriter ledger_;
  std::mutex mutex_;  // For the findings, while jobs run.
  Findings findings_;
  const Plan& plan_;
  std::vector<std::uint64_t> wanted_examples_;
};

}  // namespace
}  // namespace comparing

Result<Comparison> compare(const CompareOptions& options) {
  using namespace comparing;
  DREC_TRY(check(options.campaign));
  DREC_TRY(check_inputs(options));
  Herald herald{options.campaign};
  if (const std::optional<std::string> unfilled = find_unfilled_placeholder(options)) {
    herald.warn(fmt::format("no input gives {} a value, so it is passed as it is", *unfilled));
  }
  InputFiles files;
  if (!options.inputs.empty()) {
    std::error_code ignored;
    if (std::filesystem::equivalent(options.inputs, options.campaign.folder, ignored)) {
      return make_error(ErrorKind::kInvalidArgument,
                        "the results would mix with the inputs; choose another folder for them");
    }
    files = DREC_TRY(list_input_files(options.inputs, herald, options.campaign.stop));
  }
  const Job job = DREC_TRY(make_job(options, files));
  const ResultFolder folder = DREC_TRY(ResultFolder::open(options.campaign.folder, kKind));

  Campaign campaign{job, files, options.campaign, folder, herald};
  Result<Comparison> result = campaign.run();
  // The ledger alone is worth keeping to go on from, or to merge.
  const bool is_needed =
      result ? result->interrupted || result->shard.count > 1 : campaign.has_tried_any();
  const bool is_gone = !is_needed && folder.remove_if_unused();
  if (result && !is_gone) result->folder = folder.path();
  return result;
}

}  // namespace drec
