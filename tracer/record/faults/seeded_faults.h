// Faults by chance.
#pragma once

#include <cstdint>
#include <map>
#include <utility>

#include "tracer/record/faults/fault_policy.h"

namespace drec {

// A choice depends on the seed and on the task's own calls, not on how tasks interleave.
class SeededFaults final : public FaultPolicy {
 public:
  SeededFaults(Faults kinds, Leeway leeway, std::uint64_t seed)
      : kinds_(kinds), leeway_(leeway), seed_(seed) {}

  Leeway leeway() const override { return leeway_; }
  bool wants(Fault::Kind kind, std::string_view) const override { return includes(kinds_, kind); }
  std::optional<Fault> choose(const TaskSight& task, const Occasion& occasion) override;

 private:
  Faults kinds_;
  Leeway leeway_;
  std::uint64_t seed_;
  std::map<std::pair<TaskPath, Fault::Kind>, std::uint64_t> offers_;
};

}  // namespace drec
