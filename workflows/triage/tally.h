// The result of a triage, as a fold of its ledger's entries. Beyond a few words for each input, it
// keeps only what differs between causes.
#pragma once

#include <map>

#include "workflows/triage/entries.h"

namespace drec::triaging {

class Tally {
 public:
  // The smallest input of a group, or of a bucket.
  struct Example {
    const Input* input;
    const Cause* cause;
    const Crash* crash;
  };

  void add(Entry entry);

  const Plan& plan() const { return plan_; }
  std::optional<Behaviour> behaviour_of(const ContentKey& input) const;
  // Null if there is none.
  const KeptLog* log_of(const ContentKey& input) const;
  const KeptMinimum* minimum_of(const ContentKey& input) const;
  // Forgets the logs and minimized inputs that are gone.
  void check_files(const std::filesystem::path& folder);

  // A shard cannot tell which of its groups will be buckets, so it needs the example of each. They
  // last until the next Plan.
  std::vector<Example> examples(bool of_every_group) const;
  Triage result(const std::filesystem::path& folder) const;

 private:
  struct Described {
    ContentKey input;  // The smallest.
    Crash crash;
  };
  using Causes = std::map<Cause, Described>;
  struct Outcome {
    Behaviour behaviour;
    const Causes::value_type* cause;
  };
  struct Group {
    Example example{};
    std::string_view least_tie{};
    std::size_t bucket = 0;
    std::vector<const Input*> inputs{};
  };

  std::map<std::size_t, Group> groups() const;
  std::vector<Bucket> buckets(const std::filesystem::path& folder) const;

  Plan plan_;
  Causes causes_;
  std::map<ContentKey, Outcome> outcomes_;
  std::map<ContentKey, KeptLog> logs_;
  std::map<ContentKey, KeptMinimum> minima_;
};

// For the files that are kept of an example.
std::string stem_for(const Tally::Example& example);

}  // namespace drec::triaging
