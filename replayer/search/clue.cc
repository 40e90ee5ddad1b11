#include "replayer/search/clue.h"

#include <algorithm>

namespace drec {
namespace {

constexpr std::ptrdiff_t kMostPageClues = 3;

bool is_cheaper(const Clue& a, const Clue& b) {
  return std::max(a.kind, Clue::Kind::kWord) < std::max(b.kind, Clue::Kind::kWord);
}

}  // namespace

bool insert_clue(std::vector<Clue>& clues, const Clue& clue) {
  if (clues.size() == kMostClues || std::ranges::count(clues, clue) != 0) return false;
  // What differs now is likelier to differ at the next passes than what differed long ago.
  clues.insert(
      std::ranges::find_if(clues, [&](const Clue& other) { return !is_cheaper(other, clue); }),
      clue);
  if (std::ranges::count(clues, Clue::Kind::kPage, &Clue::kind) > kMostPageClues) clues.pop_back();
  return true;
}

}  // namespace drec
