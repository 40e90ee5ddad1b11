// The numbers and names that a recording's guests got by chance, and may have put into texts.
#pragma once

#include <set>
#include <string>
#include <unordered_set>

#include <map>
#include "workflows/conduct/strands.h"

namespace drec {

// Two things are alike if either of their hashes is the same.
struct Likeness {
  std::uint64_t exact = 0;
  std::uint64_t without_noise = 0;

  bool matches(const Likeness& other) const {
    return exact == other.exact || without_noise == other.without_noise;
  }
  void add(const Likeness& part);
};

class NoiseFilter {
 public:
  // For each item of the log.
  void learn(const StrandItem& item);

  // Of memory that some guest had, and too high to be a size or a count.
  bool is_address(std::uint64_t value) const;

  // Leaves out pids, addresses, readings of clocks and the names of temporary files.
  Likeness likeness_of(ByteView text) const;

 private:
  void learn_memory(Range range);
  bool is_mapped(std::uint64_t value) const;
  void learn_clock(const DecodedCall& call);
  void learn_temporary_name(const DecodedCall& call);
  bool is_noisy_number(std::string_view word) const;

  std::unordered_set<std::uint64_t> numbers_;
  std::set<std::string, std::less<>> words_;
  std::map<std::uint64_t, std::uint64_t> mapped_;  // From start to end, and apart from each other.
  bool has_read_clock_ = false;
};

}  // namespace drec
