#include "workflows/explore/frontier.h"

#include <algorithm>
#include <utility>

#include "workflows/conduct/running_hash.h"

namespace drec::exploring {

std::uint64_t Suspect::hash() const {
  RunningHash hash;
  for (const std::uint64_t place : places) hash.add(place);
  return hash.value();
}

void Frontier::note_pass(std::uint64_t number, const Choices& sequence,
                         const std::vector<Choice>& survey) {
  const std::lock_guard lock{mutex_};
  sequences_ += survey.size();
  if (sequences_ > kMostSequences) return;
  Pass& pass = passes_[number] = {sequence, {}};
  for (const Choice& choice : survey) {
    const std::tuple key{choice.stack, choice.fault.kind, choice.fault.error, choice.task};
    pass.next.push_back(&choices_.try_emplace(key, choice).first->second);
  }
}

void Frontier::note_failure(const Suspect& suspect) {
  const std::lock_guard lock{mutex_};
  failures_.insert(suspect.places);
}

std::optional<std::vector<Suspect>> Frontier::go_deeper() {
  if (std::exchange(sequences_, 0) > kMostSequences) return std::nullopt;
  std::vector<Suspect> suspects;
  std::map<std::vector<std::uint64_t>, std::size_t> indexes;
  for (const auto& [number, pass] : std::exchange(passes_, {})) {
    for (const Choice* next : pass.next) {
      Choices sequence = pass.sequence;
      sequence.push_back(next);
      std::vector<std::uint64_t> places;
      for (const Choice* choice : sequence) places.push_back(choice->stack->place);
      std::ranges::sort(places);
      if (holds_failure(places)) continue;
      const auto [index, is_new] = indexes.try_emplace(places, suspects.size());
      if (is_new) suspects.push_back({places});
      suspects[index->second].sequences.push_back(std::move(sequence));
    }
  }
  return suspects;
}

bool Frontier::holds_failure(const std::vector<std::uint64_t>& places) const {
  for (unsigned members = 1; members < 1U << places.size(); ++members) {
    std::vector<std::uint64_t> part;
    for (std::size_t nth = 0; nth < places.size(); ++nth) {
      if ((members >> nth & 1) != 0) part.push_back(places[nth]);
    }
    if (failures_.contains(part)) return true;
  }
  return false;
}

}  // namespace drec::exploring
