#include "workflows/triage/merge.h"

#include <fcntl.h>

#include <algorithm>
#include <cstdio>

#include "base/error.h"
#include "base/text.h"
#include "workflows/triage/tally.h"

namespace drec {
namespace triaging {
namespace {

namespace fs = std::filesystem;

class Merger {
 public:
  explicit Merger(const ResultFolder& into) : into_(into) {}

  Result<Triage> run(std::span<ShardFolder> shards, const fs::path& ledger) {
    const LedgerHead& head = shards.front().ledger.head();
    DREC_TRY(ledger_.begin(ledger, {head.kind, head.job, Shard{}}));
    std::optional<Plan> whole;
    for (ShardFolder& shard : shards) {
      const Plan& plan = DREC_TRY(read(shard))->plan();
      if (whole && plan.listing.whole_set != whole->listing.whole_set) {
        return make_error(ErrorKind::kInvalidArgument,
                          "{} is a foreign shard: it saw other inputs than {}; run both again on "
                          "the same ones, which does only what is new",
                          printable(shard.path.native()), printable(shards.front().path.native()));
      }
      const std::vector<Input>& part = plan.listing.inputs;
      if (whole)
        whole->listing.inputs.insert(whole->listing.inputs.end(), part.begin(), part.end());
      if (!whole) whole = plan;
    }
    std::ranges::sort(whole->listing.inputs, {}, &Input::name);
    DREC_TRY(note(*std::move(whole)));
    for (const Tally::Example& example : tally_.examples(/*of_every_group=*/false)) {
      for (const auto& [folder, kept] : kept_) DREC_TRY(copy_files(example, folder, kept));
    }
    DREC_TRY(ledger_.finish());
    return tally_.result(into_.path());
  }

 private:
  Result<const Tally*> read(ShardFolder& shard) {
    Tally& kept = kept_[shard.path];
    DREC_TRY(shard.ledger.read([&](const std::string& bytes) -> Result<> {
      Entry entry = DREC_TRY(decode_entry(bytes));
      if (std::holds_alternative<Finding>(entry)) return note(std::move(entry));
      kept.add(std::move(entry));
      return {};
    }));
    return &kept;
  }

  Result<> copy_files(const Tally::Example& example, const fs::path& folder, const Tally& kept) {
    const auto copy = [&](auto entry, std::string_view extension) -> Result<> {
      const Descriptor file = DREC_TRY(
          Descriptor::open(folder / fs::path{entry.file}.filename(), O_RDONLY | O_NONBLOCK));
      entry.file = DREC_TRY(into_.keep(file, stem_for(example), extension));
      return note(std::move(entry));
    };
    if (const KeptLog* log = kept.log_of(example.input->key)) DREC_TRY(copy(*log, "drec"));
    const KeptMinimum* minimum = kept.minimum_of(example.input->key);
    return minimum == nullptr ? Result<>{}
                              : copy(*minimum, "min" + extension_of(example.input->name));
  }

  Result<> note(Entry entry) {
    DREC_TRY(ledger_.append(encode_entry(entry)));
    tally_.add(std::move(entry));
    return {};
  }

  const ResultFolder& into_;
  LedgerWriter ledger_;
  Tally tally_;
  std::map<fs::path, Tally> kept_;  // Of each shard, all but the findings.
};

}  // namespace
}  // namespace triaging

Result<Triage> merge_triage(std::span<ShardFolder> shards, const ResultFolder& into) {
  // The folder may hold the work of an earlier triage, which a failure must not cost.
  const std::filesystem::path ledger = ledger_in(into.path()), draft = ledger.native() + ".new";
  Result<Triage> merged = triaging::Merger{into}.run(shards, draft);
  if (merged && std::rename(draft.c_str(), ledger.c_str()) != 0) {
    merged = system_failure("write " + printable(ledger.native()));
  }
  if (!merged) std::remove(draft.c_str());
  return merged;
}

}  // namespace drec
