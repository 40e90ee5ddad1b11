#include "drec/merge.h"

#include "base/error.h"
#include "base/text.h"
#include "workflows/compare/merge.h"
#include "workflows/explore/merge.h"
#include "workflows/hunt/merge.h"
#include "workflows/merge/shard_set.h"
#include "workflows/triage/merge.h"

namespace drec {
namespace {

// An earlier merge of the same campaign may be replaced, but no other finished work.
Result<> check_destination(const std::filesystem::path& folder, std::span<ShardFolder> shards) {
  std::error_code ignored;
  if (folder.empty() || !std::filesystem::exists(ledger_in(folder), ignored)) return {};
  const LedgerReader ledger = DREC_TRY(LedgerReader::open(ledger_in(folder)));
  const LedgerHead &there = ledger.head(), &merged = shards.front().ledger.head();
  if (there.kind == merged.kind && there.job == merged.job && there.shard == Shard{} &&
      !std::filesystem::equivalent(folder, shards.front().path, ignored)) {
    return {};
  }
  return make_error(ErrorKind::kInvalidArgument,
                    "{} holds a shard or other results; choose another folder for the merge",
                    printable(folder.native()));
}

}  // namespace

Result<MergeResult> merge(const MergeOptions& options) {
  std::vector<ShardFolder> shards = DREC_TRY(open_shards(options.shards));
  DREC_TRY(check_destination(options.folder, shards));
  const std::string kind = shards.front().ledger.head().kind;
  const auto merge_by = [&](auto merge_kind, auto MergeResult::*member) -> Result<MergeResult> {
    const ResultFolder into = DREC_TRY(ResultFolder::open(options.folder, kind));
    auto merged = merge_kind(shards, into);
    if (!merged) into.remove_if_unused();
    MergeResult result;
    result.*member = DREC_TRY(std::move(merged));
    return result;
  };
  if (kind == "compare") return merge_by(merge_compare, &MergeResult::compare);
  if (kind == "explore") return merge_by(merge_explore, &MergeResult::explore);
  if (kind == "hunt") return merge_by(merge_hunt, &MergeResult::hunt);
  if (kind == "triage") return merge_by(merge_triage, &MergeResult::triage);
  return failure("this release of drec cannot merge shards of {}", quoted_text(kind));
}

}  // namespace drec
