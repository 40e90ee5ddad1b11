// What a comparison writes in its ledger.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "workflows/compare/job.h"
#include "workflows/compare/ruling.h"

namespace drec::comparing {

struct Tried {
  std::uint64_t step = 0;
  Ruling ruling = Ruling::kUntried;
  std::string file{};  // If the result may name it: a merge has no folder of inputs.
};

// In search of a border.
struct Probed {
  std::uint64_t index = 0;
  bool differs = false;
};

struct Searched {
  std::uint64_t cell = 0;
  std::vector<Box> boxes;
};

struct Recorded {
  std::uint64_t index = 0;
  CompareExample example;  // Its logs are named within the ledger's folder.
};

using Entry = std::variant<Tried, Probed, Searched, Recorded>;

std::string encode_entry(const Entry& entry);
Result<Entry> decode_entry(const std::string& bytes);

std::string encode_job(const Job& job);
Result<Job> decode_job(const std::string& bytes);

}  // namespace drec::comparing
