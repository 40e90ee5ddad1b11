#include "workflows/runs/trial.h"

#include <fcntl.h>

#include <algorithm>

#include "base/error.h"
#include "base/scratch_file.h"
#include "base/steady_clock.h"
#include "logformat/log_writer.h"

namespace drec {

TrialPlan plan_trial(const CampaignOptions& campaign, std::vector<std::string> command) {
  constexpr std::uint64_t kMostLogBytes = std::uint64_t{4} << 30;
  return {.record = {.command = std::move(command),
                     .environment = campaign.environment,
                     .timeout = campaign.timeout,
                     .linger = std::chrono::seconds{1},
                     .max_size = kMostLogBytes,
                     .cpu = campaign.cpu,
                     .may_handle_sigsegv = campaign.may_handle_sigsegv},
          .controls = {.detached = true, .stop = campaign.stop}};
}

Result<Trial> run_trial(TrialPlan plan) {
  constexpr std::size_t kMostErrorBytes = 2000;
  Trial trial;
  RecordOptions& options = plan.record;
  options.on_warning = [&](const std::string& warning) { trial.warnings.push_back(warning); };
  // A run that merely leaves a daemon behind must not pass for one that hangs.
  if (options.timeout && options.linger)
    options.linger = std::min(*options.linger, *options.timeout / 4);

  std::optional<ScratchFolder> copy;
  if (plan.sandbox != nullptr) copy = DREC_TRY(plan.sandbox->copy_for(options));
  std::unique_ptr<LogWriter> log =
      plan.is_logged ? LogWriter::create_draft(header_for(options), options.max_size)
                     : LogWriter::create_discarded();
  plan.controls.log = log.get();
  const Descriptor input = DREC_TRY(Descriptor::open(plan.input, O_RDONLY));
  RunStreams streams = DREC_TRY(RunStreams::open(
      input.get(), /*repeats=*/false, [&](Channel channel, std::string_view bytes) {
        if (plan.on_output) plan.on_output(channel, bytes);
        if (channel != Channel::kStderr) return;
        std::string& kept = trial.last_errors.append(bytes);
        kept.erase(0, kept.size() - std::min(kept.size(), kMostErrorBytes));
      }));

  const SteadyClock::time_point start = SteadyClock::now();
  Recording recording = DREC_TRY(streams.record(options, plan.controls));
  trial.duration = SteadyClock::now() - start;
  if (recording.ending.kind == Ending::Kind::kAborted && !plan.controls.stop.stop_requested()) {
    return failure("{}", recording.ending.reason);
  }
  if (plan.is_logged) trial.log = TrialLog{std::move(log), recording.ending};
  trial.ending = std::move(recording.ending);
  trial.unsteady = std::move(recording.unsteady);
  return trial;
}

std::optional<std::string> find_flaw(const Descriptor& log, bool may_handle_sigsegv) {
  const Result<Replay> replayed = replay(path_to(log), {.may_handle_sigsegv = may_handle_sigsegv});
  if (!replayed) return replayed.error().message;
  if (replayed->verdict == Verdict::kFaithful) return std::nullopt;
  if (!replayed->divergence) return replayed->truncation;
  const Divergence& divergence = *replayed->divergence;
  return fmt::format("its replay diverges at event {}{}", divergence.event,
                     divergence.likely_cause ? "; likely cause: " + *divergence.likely_cause : "");
}

}  // namespace drec
