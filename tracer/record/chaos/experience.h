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

// For any thread. A `file` stands for one version of an ELF file.
class Experience {
 public:
  // How much all points of the family weigh in a run. 0 if that is not known.
  double weight_of(Family family) const;
  void note_weight(Family family, double weight);

  // Of a run that passes, without its pauses.
  Duration duration() const;
  void note_duration(Duration duration);

  std::vector<NamedFunction> lock_functions(
      std::uint64_t file, const std::function<std::vector<NamedFunction>()>& find);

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
  std::map<std::uint64_t, File> files_;
};

}  // namespace drec
