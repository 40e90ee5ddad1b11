#include "workflows/compare/merge.h"

#include <fcntl.h>

#include "base/error.h"
#include "workflows/compare/findings.h"

namespace drec {

Result<Comparison> merge_compare(std::span<ShardFolder> shards, const ResultFolder& into) {
  const comparing::Job job = DREC_TRY(comparing::decode_job(shards.front().ledger.head().job));
  comparing::Findings findings{job, Shard{}};
  for (ShardFolder& shard : shards) DREC_TRY(findings.take_all(shard.ledger, shard.path));

  Comparison result = findings.conclude(/*is_interrupted=*/false);
  for (CompareExample& example : result.examples) {
    for (std::filesystem::path* log : {&example.old_run.log, &example.new_run.log}) {
      if (log->empty()) continue;
      const Descriptor file = DREC_TRY(Descriptor::open(*log, O_RDONLY));
      *log = into.path() / DREC_TRY(into.keep(file, log->stem().stem().native()));
    }
  }
  if (!into.remove_if_unused()) result.folder = into.path();
  return result;
}

}  // namespace drec
