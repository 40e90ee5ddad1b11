// The noise that a steady recording has met and could not fix.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

namespace drec {

enum class Noise {
  kLayout,
  kThreads,
  kSharedMemory,
  kSignal,
  kIds,
  kChildren,
  kGivenUp,
  kShortTransfer,
  kNotReady,
  kPolling,
  kRealTime,
  kKernelFile,
};

class NoiseReport {
 public:
  // `name` tells which signal or file it was, and is the same in every run.
  void add(Noise kind, const std::string& name = {});

  // One for each kind, in an order that does not depend on the run.
  std::vector<std::string> lines() const;

 private:
  std::map<Noise, std::set<std::string>> met_;
};

}  // namespace drec
