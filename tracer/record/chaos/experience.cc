#include "tracer/record/chaos/experience.h"

#include <algorithm>

namespace drec {
namespace {

// A mean that follows the latest few values.
template <typename T>
void blend(T& mean, T value) {
  mean = mean == T{} ? value : (3 * mean + value) / 4;
}

}  // namespace

double Experience::weight_of(Family family) const {
  const std::lock_guard lock{mutex_};
  return weights_.of(family);
}

void Experience::note_weight(Family family, double weight) {
  const std::lock_guard lock{mutex_};
  blend(weights_.of(family), weight);
}

Duration Experience::duration() const {
  const std::lock_guard lock{mutex_};
  return duration_;
}

void Experience::note_duration(Duration duration) {
  const std::lock_guard lock{mutex_};
  blend(duration_, duration);
}

std::size_t Experience::pick_limit(Dice& dice) const {
  const std::lock_guard lock{mutex_};
  const Duration least = std::ranges::min(costs_);
  for (;;) {
    const std::size_t limit = dice.below(costs_.size());
    if (least == Duration{} || dice.chance(1.0 * least / costs_.at(limit))) return limit;
  }
}

bool Experience::can_afford(Family family) const {
  const std::lock_guard lock{mutex_};
  return (family == Family::kDates ? 3 : 8) * cost_of_clocks_.of(family) <= total_cost_;
}

void Experience::note_cost(std::size_t limit, Duration of_run,
                           const PerFamily<Duration>& of_clocks) {
  const std::lock_guard lock{mutex_};
  total_cost_ += of_run;
  for (std::size_t family = 0; family < kFamilies; ++family) {
    cost_of_clocks_.at(family) += of_clocks.at(family);
    of_run -= std::min(of_clocks.at(family), of_run);
  }
  blend(costs_.at(limit), of_run);
}

std::vector<NamedFunction> Experience::lock_functions(
    std::uint64_t file, const std::function<std::vector<NamedFunction>()>& find) {
  const std::lock_guard lock{mutex_};
  std::optional<std::vector<NamedFunction>>& functions = known(file).lock_functions;
  if (!functions) functions = find();
  return *functions;
}

double Experience::share_of_code() const {
  const std::lock_guard lock{mutex_};
  return share_of_code_;
}

// It settles where about one run in four has too many.
void Experience::note_hits(bool were_too_many) {
  const std::lock_guard lock{mutex_};
  share_of_code_ = std::clamp(share_of_code_ * (were_too_many ? 0.75 : 1.1), 0.05, 1.0);
}

std::vector<std::uint64_t> Experience::sample_live_functions(std::uint64_t file, std::size_t most,
                                                             Dice& dice) {
  const std::lock_guard lock{mutex_};
  const std::set<std::uint64_t>& live = known(file).live_functions;
  std::vector<std::uint64_t> sample;
  for (const std::uint64_t start : live) {
    if (dice.below(live.size()) < most) sample.push_back(start);
  }
  return sample;
}

void Experience::note_live_function(std::uint64_t file, std::uint64_t start) {
  const std::lock_guard lock{mutex_};
  known(file).live_functions.insert(start);
}

Experience::File& Experience::known(std::uint64_t file) {
  constexpr std::size_t kMostFiles = 4096;  // A command may build new ones in each run.
  if (files_.size() == kMostFiles && !files_.contains(file)) files_.clear();
  return files_[file];
}

}  // namespace drec
