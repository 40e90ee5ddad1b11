#include "workflows/explore/kept_failure.h"

#include <algorithm>

#include "base/error.h"
#include "base/scratch_file.h"
#include "drec/log.h"

namespace drec::exploring {
namespace {

Result<> find_events(const Descriptor& log, std::vector<FaultChoice>& choices) {
  DREC_TRY(read_events(path_to(log), {}, [&](const Event& event) {
    if (!event.injected) return true;
    const auto choice = std::ranges::find_if(
        choices, [&](const FaultChoice& one) { return one.event == 0 && one.call == event.name; });
    if (choice != choices.end()) choice->event = event.number;
    return std::ranges::count(choices, 0, &FaultChoice::event) != 0;
  }));
  return {};
}

}  // namespace

std::string describe(const Choices& choices) {
  std::string text;
  for (const Choice* choice : choices) {
    text += fmt::format("{}{} at {}", text.empty() ? "" : ", then ", name_of(choice->fault),
                        choice->call);
  }
  return text;
}

Result<ExploreFailure> keep_failure(Trial trial, const Choices& choices, const ResultFolder& folder,
                                    bool may_handle_sigsegv) {
  const Descriptor log = DREC_TRY(trial.log.write());
  ExploreFailure failure;
  failure.flaw = find_flaw(log, may_handle_sigsegv).value_or("");
  failure.ending = trial.ending;
  failure.last_errors = std::move(trial.last_errors);
  for (const Choice* choice : choices) {
    const CallStack& stack = *choice->stack;
    failure.choices.push_back(
        {name_of(choice->fault), choice->call, stack.frames, stack.own_frame});
  }
  DREC_TRY(find_events(log, failure.choices));
  failure.log = DREC_TRY(folder.keep(log, "failure"));
  return failure;
}

void add_other_faults(ExploreFailure& failure, const Choices& choices, const Ending& ending) {
  const auto is_alike = [](const FaultChoice& kept, const Choice* other) {
    return kept.fault == name_of(other->fault) && kept.call == other->call;
  };
  std::string text = describe(choices);
  if (ending != failure.ending) {
    text += fmt::format(" (it {})", describe_end(ending));
  } else if (std::ranges::equal(failure.choices, choices, is_alike)) {
    return;
  }
  if (std::ranges::count(failure.other_faults, text) == 0) failure.other_faults.push_back(text);
}

}  // namespace drec::exploring
