#include "workflows/merge/shard_set.h"

#include <algorithm>
#include <map>

#include "base/descriptor_limit.h"
#include "base/error.h"
#include "base/text.h"
#include "workflows/campaign/result_folder.h"

namespace drec {
namespace {

namespace fs = std::filesystem;

constexpr ErrorKind kInvalid = ErrorKind::kInvalidArgument;

const LedgerHead& head_of(const ShardFolder& shard) { return shard.ledger.head(); }
std::uint32_t number_of(const ShardFolder& shard) { return head_of(shard).shard.number; }
std::string name_of(const ShardFolder& shard) { return printable(shard.path.native()); }

std::string describe(const ShardFolder& shard) {
  return fmt::format("shard {}/{}", number_of(shard), head_of(shard).shard.count);
}

Result<ShardFolder> open_shard(const fs::path& folder) {
  const std::string name = printable(folder.native());
  std::error_code error;
  const bool is_folder = fs::is_directory(folder, error);
  if (error) return system_failure("read the shard " + name, error.value());
  if (!is_folder || (!fs::exists(ledger_in(folder), error) && !error)) {
    return make_error(kInvalid,
                      "{} is not a shard: it has no {}; name the folders that the shards wrote",
                      name, ledger_in({}).native());
  }
  return ShardFolder{folder, DREC_TRY(LedgerReader::open(ledger_in(folder)))};
}

// The campaign that most of them belong to is taken for the one that was meant.
Result<> check_for_foreign(const std::vector<ShardFolder>& shards) {
  const auto campaign_of = [](const ShardFolder& shard) {
    const LedgerHead& head = head_of(shard);
    return std::tie(head.kind, head.shard.count, head.job);
  };
  std::map<decltype(campaign_of(shards.front())), std::size_t> votes;
  for (const ShardFolder& shard : shards) ++votes[campaign_of(shard)];
  const ShardFolder& usual = *std::ranges::max_element(
      shards, {}, [&](const ShardFolder& shard) { return votes[campaign_of(shard)]; });

  for (const ShardFolder& shard : shards) {
    if (campaign_of(shard) == campaign_of(usual)) continue;
    const LedgerHead &own = head_of(shard), &meant = head_of(usual);
    const std::string why =
        own.kind != meant.kind ? fmt::format("it is of {}, and {} of {}", printable(own.kind),
                                             name_of(usual), printable(meant.kind))
        : own.shard.count != meant.shard.count
            ? fmt::format("it is {}, and {} is {}", describe(shard), name_of(usual),
                          describe(usual))
            : fmt::format("it ran with another command, program, input or option than {}",
                          name_of(usual));
    return make_error(kInvalid, "{} is a foreign shard: {}; leave it out, or run it again",
                      name_of(shard), why);
  }
  return {};
}

Result<> check_for_repeated(const std::vector<ShardFolder>& sorted) {
  const auto first = std::ranges::adjacent_find(sorted, {}, number_of);
  if (first == sorted.end()) return {};
  return make_error(kInvalid, "{} is repeated, in {} and in {}; leave one out", describe(*first),
                    name_of(first[0]), name_of(first[1]));
}

Result<> check_for_missing(const std::vector<ShardFolder>& sorted) {
  constexpr std::size_t kMostNamed = 20;
  const std::uint32_t count = head_of(sorted.front()).shard.count;
  const std::size_t missing = count - sorted.size();
  if (missing == 0) return {};
  std::string names;
  for (std::uint32_t number = 1, named = 0; number <= count && named < kMostNamed; ++number) {
    if (std::ranges::binary_search(sorted, number, {}, number_of)) continue;
    names += fmt::format("{}{}/{}", named++ == 0 ? "" : ", ", number, count);
  }
  if (missing > kMostNamed) names += fmt::format(" and {} more", missing - kMostNamed);
  return missing == 1
             ? make_error(kInvalid, "shard {} is missing; run it, and name its folder too", names)
             : make_error(kInvalid, "shards {} are missing; run them, and name their folders too",
                          names);
}

Result<> check_finished(const ShardFolder& shard) {
  LedgerReader ledger = DREC_TRY(LedgerReader::open(ledger_in(shard.path)));
  if (DREC_TRY(ledger.read([](const std::string&) { return Result<>{}; }))) return {};
  return make_error(
      kInvalid, "{} in {} is unfinished, or its ledger is damaged; wait for it, or run it again",
      describe(shard), name_of(shard));
}

}  // namespace

Result<std::vector<ShardFolder>> open_shards(const std::vector<fs::path>& folders) {
  if (folders.empty()) return make_error(kInvalid, "name the folders of the shards to merge");
  make_room_for_descriptors(folders.size());
  std::vector<ShardFolder> shards;
  shards.reserve(folders.size());
  for (const fs::path& folder : folders) shards.push_back(DREC_TRY(open_shard(folder)));
  DREC_TRY(check_for_foreign(shards));
  std::ranges::stable_sort(shards, {}, number_of);
  DREC_TRY(check_for_repeated(shards));
  DREC_TRY(check_for_missing(shards));
  for (const ShardFolder& shard : shards) DREC_TRY(check_finished(shard));
  return shards;
}

}  // namespace drec
