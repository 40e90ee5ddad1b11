// What a hunt writes down, and the result that follows from that.
#pragma once

#include <map>
#include <string>

#include "drec/hunt.h"
#include "workflows/campaign/ledger.h"

namespace drec::hunting {

// One entry. Those of a hunt, or of several shards, add up in any order.
struct Tally {
  std::uint64_t runs = 0;
  std::chrono::nanoseconds duration{};
  std::map<std::string, std::uint64_t> tried{};
  std::map<std::string, std::uint64_t> failed{};  // By signature.
  std::map<std::string, HuntFailure> examples{};  // Likewise. A log is named within its folder.

  // Of two examples it keeps the one that tells more.
  void add(const Tally& other);
  std::uint64_t failed_runs() const;
};

LedgerHead head_of(const HuntOptions& options);
Result<std::vector<std::string>> command_in(const LedgerHead& head);

std::string encode_tally(const Tally& tally);
Result<Tally> decode_tally(const std::string& entry);

HuntResult result_of(const Tally& tally, const std::filesystem::path& folder);

}  // namespace drec::hunting
