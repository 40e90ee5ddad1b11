#include "drec/merge.h"

#include <memory>

#include "cli/command.h"
#include "cli/compare/comparison_result.h"
#include "cli/explore/explore_result.h"
#include "cli/hunt/hunt_result.h"
#include "cli/printing/progress.h"
#include "cli/triage/triage_result.h"
#include "cli/usage/values.h"

namespace drec::cli {
namespace {

Result<MergeResult> merge_with_progress(const MergeOptions& options, Console& console) {
  const Progress progress{"merging", console};
  return merge(options);
}

Result<int> run(MergeOptions options, const Arguments& arguments, Console& console) {
  options.shards.assign(arguments.operands.begin(), arguments.operands.end());
  const Result<MergeResult> merged = merge_with_progress(options, console);
  if (!merged) return merged.error();
  const auto show = [&](const auto& result) {
    return show_result(result.value(), arguments.json, console);
  };
  if (merged->compare) return show(merged->compare);
  if (merged->explore) return show(merged->explore);
  return merged->hunt ? show(merged->hunt) : show(merged->triage);
}

}  // namespace

Command merge_command() {
  const auto options = std::make_shared<MergeOptions>();
  return {
      .name = "merge",
      .summary = "Join the shards of a hunt, an exploration, a triage or a comparison",
      .example = "drec merge shard.1 shard.2 shard.3 -o merged",
      .operands = Command::Operands::kFolders,
      .options = {{"-o", "DIR", "Keep logs and results here, not in a new ./drec-COMMAND.N",
                   store(options->folder, parse_path)}},
      .run = [options](const Arguments& arguments,
                       Console& console) { return run(*options, arguments, console); },
  };
}

}  // namespace drec::cli
