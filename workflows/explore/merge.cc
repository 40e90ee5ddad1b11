#include "workflows/explore/merge.h"

#include <fcntl.h>

#include "base/error.h"
#include "workflows/explore/entries.h"

namespace drec {

Result<ExploreResult> merge_explore(std::span<ShardFolder> shards, const ResultFolder& into) {
  exploring::Tally tally;
  bool is_finished = true;
  for (ShardFolder& shard : shards) {
    is_finished &= DREC_TRY(shard.ledger.read([&](const std::string& bytes) -> Result<> {
      exploring::Entry entry = DREC_TRY(exploring::decode_entry(bytes));
      if (entry.failure) {
        std::filesystem::path& log = entry.failure->log;
        const Descriptor file = DREC_TRY(Descriptor::open(shard.path / log.filename(), O_RDONLY));
        log = DREC_TRY(into.keep(file, "failure"));
      }
      tally.add(std::move(entry));
      return {};
    }));
  }
  return std::move(tally).finish(into.path(), is_finished);
}

}  // namespace drec
