// What runs of one command have shown, by which later ones aim better.
#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <vector>

#include "base/dice.h"
#include "tracer/control/code/named_functions.h"
#include "tracer/record/chaos/script.h"

namespace drec {

inline constexpr std::array<Duration, 4> kPauseLimits{
    std::chrono::milliseconds{3}, std::chrono::milliseconds{30}, std::chrono::milliseconds{250},
    std::chrono::seconds{1}};

// For any thread. A `file` stands for one version of an ELF file.
class Experience {
 public:
  // How much all points of the family weigh in a run. 0 if that is not known.
  double weight_of(Family family) const;
  void note_weight(Family family, double weight);

  // Of a run that passes, without its pauses.
  Duration duration() const;
  void note_duration(Duration duration);

  // An index into kPauseLimits, for a run. Each gets an equal share of time, since in a program
  // that polls, every pause lasts to its limit.
  std::size_t pick_limit(Dice& dice) const;
  // Waiting for the next second is slow too, so each kind of clock has its share of the time.
  bool can_afford(Family family) const;
  void note_cost(std::size_t limit, Duration of_run, const PerFamily<Duration>& of_clocks);

  std::vector<NamedFunction> lock_functions(
      std::uint64_t file, const std::function<std::vector<NamedFunction>()>& find);

  // The share of functions that a run can watch to its end.
  double share_of_code() const;
  void note_hits(bool were_too_many);

  // Of a large program one run can try few functions, and most of those never run.
  std::vector<std::uint64_t> sample_live_functions(std::uint64_t file, std::size_t most,
                                                   Dice& dice);
  void note_live_function(std::uint64_t file, std::uint64_t start);

 private:
  struct File {
    std::optional<std::vector<NamedFunction>> lock_functions;
    std::set<std::uint64_t> live_functions;
  };

  File& known(std::uint64_t file);

  mutable std::mutex mutex_;
  PerFamily<double> weights_{};
  Duration duration_{};
  std::array<Duration, kPauseLimits.size()> costs_{};  // Of a run with each limit.
  double share_of_code_ = 1;
  Duration total_cost_{};
  PerFamily<Duration> cost_of_clocks_{};
  std::map<std::uint64_t, File> files_;
};

}  // namespace drec
