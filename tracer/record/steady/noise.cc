#include "tracer/record/steady/noise.h"

namespace drec {
namespace {

constexpr std::size_t kMostNames = 4;

const char* describe(Noise kind) {
  switch (kind) {
    case Noise::kLayout:
      return "addresses are random, since the system refused to fix the layout";
    case Noise::kThreads:
      return "threads ran, in an order of their own";
    case Noise::kSharedMemory:
      return "processes shared memory, and ran in an order of their own";
    case Noise::kSignal:
      return "signals came at a time of their own";
    case Noise::kIds:
      return "the guest asked for process or thread ids";
    case Noise::kChildren:
      return "a wait depended on which child had ended by then";
    case Noise::kGivenUp:
      return "drec gave up completing a short read or write, as the other end did not go on";
    case Noise::kShortTransfer:
      return "a read or write stayed short";
    case Noise::kNotReady:
      return "a read or write gave EAGAIN";
    case Noise::kPolling:
      return "the guest polled for which descriptors were ready by then";
    case Noise::kRealTime:
      return "the guest saw real time, by a timer or by waits that ended early";
    case Noise::kKernelFile:
      break;
  }
  return "the guest read files that change by themselves";
}

}  // namespace

void NoiseReport::add(Noise kind, const std::string& name) {
  std::set<std::string>& names = met_[kind];
  if (!name.empty()) names.insert(name);
  // One more is kept, to tell that some are left out.
  if (names.size() > kMostNames + 1) names.erase(std::prev(names.end()));
}

std::vector<std::string> NoiseReport::lines() const {
  std::vector<std::string> lines;
  for (const auto& [kind, names] : met_) {
    std::string& line = lines.emplace_back(describe(kind));
    for (std::size_t shown = 0; const std::string& name : names) {
      line += shown == 0 ? ": " : ", ";
      line += shown++ < kMostNames ? name : "...";
    }
  }
  return lines;
}

}  // namespace drec
