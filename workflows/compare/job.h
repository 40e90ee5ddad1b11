// All that decides the result of a comparison, and so must be the same in each shard of it.
#pragma once

#include <array>
#include <chrono>
#include <string>
#include <vector>

#include "drec/compare.h"
#include "workflows/compare/input_files.h"
#include "workflows/compare/plan.h"

namespace drec::comparing {

struct Job {
  std::array<std::vector<std::string>, 2> commands;  // The old one first.
  std::vector<CompareVariable> variables;            // None, if the inputs are files.
  std::uint64_t total = 0;
  std::uint64_t steps = 0;
  std::uint64_t seed = 0;
  std::uint64_t examples = 0;
  std::uint64_t skipped_files = 0;
  std::chrono::nanoseconds timeout{};
  bool ignores_stderr = false;
  bool is_strict = false;
  CpuLevel cpu = CpuLevel::kNative;
  std::uint64_t fingerprint = 0;  // Of the inputs, and of the files that the commands name.

  bool has_files() const { return variables.empty(); }
  Plan plan() const;

  // From the grid's axes and coordinates to the variables' order and values.
  std::vector<Interval<std::int64_t>> values_in(const Box& box) const;
  std::vector<std::int64_t> values_at(const Point& point) const;
  Point nearest_to_zero() const;
};

Result<> check_inputs(const CompareOptions& options);

// The options have been checked.
Result<Job> make_job(const CompareOptions& options, const InputFiles& files);

}  // namespace drec::comparing
