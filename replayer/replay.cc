#include "drec/replay.h"

#include "base/error.h"
#include "replayer/replayer.h"
#include "replayer/x86_64/recorded_cpu.h"
#include "tracer/control/supervisor_thread.h"

namespace drec {
namespace {

Result<Replay> replay_in_passes(const std::filesystem::path& log, const ReplayOptions& options,
                                ReplayObserver* observer) {
  return run_on_supervisor_thread<Replay>([&]() -> Result<Replay> {
    const std::unique_ptr<OutputPump> output = DREC_TRY(OutputPump::start(options.on_output));
    for (std::optional<ItemCounts> earlier_pass;; output->rewind()) {
      const std::unique_ptr<LogReader> reader = DREC_TRY(LogReader::open(log));
      DREC_TRY(check_cpu_can_replay(reader->header()));
      Replayer replayer{*reader, options, *output, observer, earlier_pass};
      if (std::optional<Replay> result = DREC_TRY(replayer.run())) return *std::move(result);
      earlier_pass = replayer.order().counts();
    }
  });
}

}  // namespace

Result<Replay> replay(const std::filesystem::path& log, const ReplayOptions& options) {
  return replay_in_passes(log, options, nullptr);
}

Result<Replay> replay_observed(const std::filesystem::path& log, const ReplayOptions& options,
                               ReplayObserver& observer) {
  return replay_in_passes(log, options, &observer);
}

Result<> observe_replay(const std::filesystem::path& log, const ReplayOptions& options,
                        ReplayObserver& observer) {
  const Result<Replay> replayed = replay_in_passes(log, options, &observer);
  if (observer.has_seen_enough()) return {};
  const std::optional<Divergence> divergence = DREC_TRY(replayed).divergence;
  if (!divergence) return {};
  return failure("the replay diverged at event {}{}", divergence->event,
                 divergence->likely_cause ? "; likely cause: " + *divergence->likely_cause : "");
}

}  // namespace drec
