#include "drec/report.h"

#include <algorithm>

#include "base/error.h"
#include "workflows/report/blame.h"
#include "workflows/report/deadlocks.h"
#include "workflows/report/diagnosis.h"
#include "workflows/report/examination.h"
#include "workflows/report/last_events.h"

namespace drec {
namespace reporting {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostProcessesExamined = 32;

// Of several with that pid, the last.
Result<std::optional<ProcessIndex>> find_process(const Survey& survey, std::optional<int> pid) {
  if (!pid) return {std::nullopt};
  for (ProcessIndex index = survey.processes.size(); index-- > 0;) {
    if (survey.processes[index].info.pid == *pid) return {index};
  }
  return make_error(ErrorKind::kInvalidArgument, "the log has no process {}; drec info lists them",
                    *pid);
}

Result<std::vector<fs::path>> debug_folders_for(const fs::path& log,
                                                std::vector<fs::path> folders) {
  DREC_TRY(check_debug_folders(folders));
  std::error_code ignored;
  folders.push_back(fs::absolute(log, ignored).parent_path());
  return folders;
}

class Investigation {
 public:
  Investigation(const Survey& survey, std::optional<ProcessIndex> chosen,
                std::vector<fs::path> debug_folders)
      : survey_(survey), chosen_(chosen), examination_(survey, std::move(debug_folders)) {}

  // Only a replay shows what the sanitizers print. If that moves the blame, or points to a moment
  // before the end, it takes a second one.
  Result<Report> run(const fs::path& log, const ReplayOptions& options) {
    blame_ = find_blame(survey_, {}, chosen_);
    const std::vector<Target> guessed = targets();
    examination_.aim_at(guessed, Examination::Extent::kWholeLog);
    std::optional<Divergence> divergence =
        DREC_TRY(replay_observed(log, options, examination_)).divergence;

    blame_ = find_blame(survey_, sanitized_processes(), chosen_);
    if (const std::vector<Target> settled = targets(); settled != guessed) {
      examination_.aim_at(settled, Examination::Extent::kUpToTargets);
      DREC_TRY(observe_replay(log, options, examination_));
    }
    Report report = assemble();
    report.divergence = std::move(divergence);
    report.last_events = DREC_TRY(read_last_events(log, culprit(), event_of_failure()));
    return report;
  }

 private:
  const ProcessHistory& culprit() const { return survey_.processes[blame_.culprit]; }

  const Transcript* transcript() const {
    const auto found = examination_.transcripts().find(blame_.culprit);
    return found == examination_.transcripts().end() ? nullptr : &found->second;
  }

  std::set<ProcessIndex> sanitized_processes() const {
    std::set<ProcessIndex> found;
    for (const auto& [process, said] : examination_.transcripts()) {
      if (said.report()) found.insert(process);
    }
    return found;
  }

  // A mere warning gives way to a later crash or hang.
  const SanitizerReport* sanitizer_report() const {
    const Transcript* said = transcript();
    if (said == nullptr || !said->report()) return nullptr;
    const bool met_worse = culprit().fatal_signal() != 0 || culprit().is_in_fault;
    return said->report()->is_error || !met_worse ? &*said->report() : nullptr;
  }

  std::vector<Target> targets() const {
    std::vector<Target> targets{{blame_.culprit}};
    if (const SanitizerReport* found = sanitizer_report();
        found != nullptr && !found->has_aborted) {
      targets.front().event = found->start.event;
      targets.front().allocation = found->allocation();
      return targets;
    }
    for (const ProcessIndex process : blame_.also_stuck) {
      if (targets.size() < kMostProcessesExamined) targets.push_back({process});
    }
    return targets;
  }

  // Counted within its stream.
  std::uint64_t event_of_failure() const {
    const Snapshot* snapshot = examination_.snapshot_of(blame_.culprit);
    const SanitizerReport* found = sanitizer_report();
    return std::min({culprit().last_event, found != nullptr ? found->start.event : UINT64_MAX,
                     snapshot != nullptr && snapshot->crash ? snapshot->crash->event : UINT64_MAX});
  }

  std::vector<ProcessInfo> without_parents(const std::vector<ProcessIndex>& processes) const {
    std::vector<ProcessInfo> infos;
    infos.reserve(processes.size());
    for (const ProcessIndex index : processes) {
      infos.emplace_back(survey_.processes[index].info).parent.reset();
    }
    return infos;
  }

  std::vector<ProcessInfo> lineage() const {
    std::vector<ProcessIndex> line{blame_.culprit};
    while (const auto parent = survey_.processes[line.back()].info.parent) line.push_back(*parent);
    std::ranges::reverse(line);
    std::vector<ProcessInfo> infos = without_parents(line);
    for (std::size_t i = 1; i < infos.size(); ++i) {
      infos[i].parent = i - 1;
      infos[i - 1].command = survey_.processes[line[i]].parents_command;
    }
    return infos;
  }

  void add_threads(Report& report) const {
    std::map<int, int> only_wakers;
    for (const Target& target : targets()) {
      const Snapshot* snapshot = examination_.snapshot_of(target.process);
      if (snapshot == nullptr) continue;
      report.threads.insert(report.threads.end(), snapshot->threads.begin(),
                            snapshot->threads.end());
      only_wakers.insert(snapshot->only_wakers.begin(), snapshot->only_wakers.end());
    }
    report.deadlocks = find_deadlocks(report.threads, only_wakers);
  }

  Report assemble() const {
    Report report;
    report.ending = survey_.ending;
    report.truncation = survey_.truncation;
    report.lineage = lineage();
    report.other_crashes = without_parents(blame_.other_crashes);
    report.also_stuck = without_parents(blame_.also_stuck);
    const Evidence evidence{survey_, culprit(), examination_.snapshot_of(blame_.culprit),
                            sanitizer_report()};
    if (evidence.snapshot != nullptr) add_threads(report);
    if (evidence.sanitizer != nullptr) {
      report.output = evidence.sanitizer->text;
    } else if (const Transcript* said = transcript()) {
      report.output = said->last_lines();
    }
    diagnose(evidence, report);
    return report;
  }

  const Survey& survey_;
  std::optional<ProcessIndex> chosen_;
  Examination examination_;
  Blame blame_;
};

}  // namespace
}  // namespace reporting

Result<Report> report(const std::filesystem::path& log, const ReportOptions& options) {
  using namespace reporting;
  std::vector<fs::path> debug_folders = DREC_TRY(debug_folders_for(log, options.debug_folders));
  const Survey survey = DREC_TRY(survey_log(log));
  const std::optional<ProcessIndex> chosen = DREC_TRY(find_process(survey, options.pid));
  return Investigation{survey, chosen, std::move(debug_folders)}.run(
      log, {.may_handle_sigsegv = options.may_handle_sigsegv, .on_progress = options.on_progress});
}

}  // namespace drec
