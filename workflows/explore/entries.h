// An exploration's ledger, and the result that its entries add up to.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "drec/explore.h"
#include "workflows/campaign/ledger.h"

namespace drec::exploring {

// What came of one suspect.
struct Entry {
  std::uint64_t suspect = 0;  // Its hash.
  std::uint64_t runs = 0;
  std::uint64_t missed_runs = 0;
  std::optional<ExploreFailure> failure{};  // Its log is a name within the ledger's folder.
  bool leaves_depth_out = false;            // Such an entry has no suspect.
};

LedgerHead head_of(const ExploreOptions& options);
std::string encode_entry(const Entry& entry);
Result<Entry> decode_entry(const std::string& bytes);

// The order of the entries makes no difference.
class Tally {
 public:
  void add(Entry entry);
  std::size_t failures() const { return failed_.size(); }
  ExploreResult finish(const std::filesystem::path& folder, bool is_finished) &&;

 private:
  ExploreResult counts_;
  bool lacks_depth_ = false;
  std::vector<std::pair<std::uint64_t, ExploreFailure>> failed_;
};

}  // namespace drec::exploring
