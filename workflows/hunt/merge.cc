#include "workflows/hunt/merge.h"

#include <fcntl.h>

#include "base/error.h"
#include "workflows/hunt/hunt_ledger.h"

namespace drec {

Result<HuntResult> merge_hunt(std::span<ShardFolder> shards, const ResultFolder& into) {
  hunting::Tally total;
  for (ShardFolder& shard : shards) {
    DREC_TRY(shard.ledger.read([&](const std::string& entry) -> Result<> {
      hunting::Tally tally = DREC_TRY(hunting::decode_tally(entry));
      for (auto& [signature, example] : tally.examples) {
        example.log = shard.path / example.log.filename();
      }
      total.add(tally);
      return {};
    }));
  }
  for (auto& [signature, example] : total.examples) {
    const Descriptor log = DREC_TRY(Descriptor::open(example.log, O_RDONLY));
    example.log = DREC_TRY(into.keep(log, "failure"));
  }
  HuntResult result = hunting::result_of(total, into.path());
  result.command = DREC_TRY(hunting::command_in(shards.front().ledger.head()));
  return result;
}

}  // namespace drec
