// The faults of one run.
#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "workflows/explore/call_stacks.h"

namespace drec::exploring {

// A fault at the first call that has this stack and can have that fault.
struct Choice {
  const CallStack* stack = nullptr;
  std::string call;
  Fault fault;
  TaskPath task{};
};

// Each waits for the one before it.
using Choices = std::vector<const Choice*>;

// "ENOSPC", "short-io"
std::string name_of(const Fault& fault);

class Script final : public FaultPolicy {
 public:
  struct Manner {
    // After its last choice, it notes the calls that could have faults of these kinds.
    Faults surveyed{};
    bool takes_any_task = false;
  };

  Script(std::span<const Choice* const> choices, Manner manner, CallStacks& stacks,
         Relocation moved)
      : left_(choices), manner_(manner), stacks_(stacks), moved_(std::move(moved)) {}

  Leeway leeway() const override { return Leeway::kPosix; }
  bool wants(Fault::Kind kind, std::string_view call) const override;
  std::optional<Fault> choose(const TaskSight& task, const Occasion& occasion) override;

  std::size_t choices_left() const { return left_.size(); }
  // In the order in which they came.
  std::vector<Choice> take_survey() { return std::move(survey_); }

 private:
  void note(const TaskSight& task, const Occasion& occasion);

  std::span<const Choice* const> left_;
  Manner manner_;
  CallStacks& stacks_;
  Relocation moved_;
  std::set<std::tuple<const CallStack*, Fault::Kind, int>> noted_;
  std::vector<Choice> survey_;
};

}  // namespace drec::exploring
