// Which sequences of choices to try, one depth after the other.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <set>
#include <tuple>
#include <vector>

#include "workflows/explore/script.h"

namespace drec::exploring {

// All the sequences at the same places in the program. If several fail, they have one cause.
struct Suspect {
  std::vector<std::uint64_t> places;  // Sorted.
  std::vector<Choices> sequences{};

  std::uint64_t hash() const;
};

// What it gives does not depend on the order in which it is told things.
class Frontier {
 public:
  static constexpr std::uint64_t kMostSequences = 2'000'000;

  // These two are for any thread.
  // A sequence, the `number`-th of its depth, has passed, and its run went on to these choices.
  void note_pass(std::uint64_t number, const Choices& sequence, const std::vector<Choice>& survey);
  void note_failure(const Suspect& suspect);

  // The sequences that are longer by one, less those that hold a known failure. Nothing if there
  // are too many.
  std::optional<std::vector<Suspect>> go_deeper();

 private:
  struct Pass {
    Choices sequence;
    Choices next;
  };

  bool holds_failure(const std::vector<std::uint64_t>& places) const;

  std::mutex mutex_;
  std::map<std::tuple<const CallStack*, Fault::Kind, int, TaskPath>, Choice> choices_;
  std::map<std::uint64_t, Pass> passes_;
  std::uint64_t sequences_ = 0;
  std::set<std::vector<std::uint64_t>> failures_;
};

}  // namespace drec::exploring
