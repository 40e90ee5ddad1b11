#include "workflows/diff/split.h"

#include <algorithm>
#include <unordered_map>

#include "workflows/conduct/deeds.h"
#include "workflows/diff/differing_inputs.h"

namespace drec {
namespace {

// The same strand in both recordings.
class Twins {
 public:
  Twins(const Histories& histories, Sides<std::size_t> strands, bool only_what_is_hashed)
      : histories_(histories), strands_(strands), only_what_is_hashed_(only_what_is_hashed) {}

  std::optional<Split> first_split() const {
    const bool are_instrumented = strand(0).is_instrumented() && strand(1).is_instrumented();
    std::optional<Split> by_path = are_instrumented ? split_of_paths() : std::nullopt;
    std::optional<Split> by_deeds = split_of_deeds();
    if (!by_path) {
      const bool is_hashed = !are_instrumented || strand(0).exit.value_or(item::Exit{}).killed ||
                             strand(1).exit.value_or(item::Exit{}).killed;
      return only_what_is_hashed_ && !is_hashed ? std::nullopt : by_deeds;
    }
    const bool deeds_come_first = by_deeds && !only_what_is_hashed_ &&
                                  by_deeds->at[0].event < by_path->at[0].event &&
                                  by_deeds->at[1].event < by_path->at[1].event;
    return deeds_come_first ? by_deeds : by_path;
  }

 private:
  const Strand& strand(std::size_t side) const {
    return histories_[side].strands.all[strands_[side]];
  }
  const StrandHistory& history(std::size_t side) const {
    return histories_[side].by_strand[strands_[side]];
  }
  bool is_cut_off(std::size_t side) const {
    return !histories_[side].strands.truncation.empty() && !strand(side).exit;
  }

  std::optional<Split> split_of_deeds() const {
    const auto what_differs = [&](const Deed& a, const Deed& b) -> const char* {
      if (a.kind != b.kind) return "event";
      if (!a.arguments.matches(b.arguments)) return a.kind == kExitDeed ? "exit" : "arguments";
      const bool is_alike =
          only_what_is_hashed_ ? a.payload.exact == b.payload.exact : a.payload.matches(b.payload);
      return is_alike ? nullptr : "output";
    };
    const std::vector<Deed>& a = history(0).deeds;
    const std::vector<Deed>& b = history(1).deeds;
    const auto [in_a, in_b] = std::ranges::mismatch(a, b, std::not_fn(what_differs));
    const Sides<bool> has_ended{in_a == a.end(), in_b == b.end()};
    if ((has_ended[0] && (has_ended[1] || is_cut_off(0))) || (has_ended[1] && is_cut_off(1)))
      return std::nullopt;
    return Split{
        has_ended[0] || has_ended[1] ? "event" : what_differs(*in_a, *in_b),
        strands_,
        {has_ended[0] ? history(0).last : in_a->at, has_ended[1] ? history(1).last : in_b->at},
        has_ended};
  }

  // A library may make a call in only one run, so either may have plateaus that the other lacks.
  std::vector<Sides<std::size_t>> common_plateaus() const {
    std::unordered_map<std::uint64_t, std::size_t> in_b;
    for (const Plateau& plateau : history(1).plateaus) {
      in_b[plateau.hashes] = &plateau - history(1).plateaus.data();
    }
    std::vector<Sides<std::size_t>> common;
    for (std::size_t in_a = 0; in_a < history(0).plateaus.size(); ++in_a) {
      const auto twin = in_b.find(history(0).plateaus[in_a].hashes);
      if (twin != in_b.end()) common.push_back({in_a, twin->second});
    }
    return common;
  }

  std::optional<Split> split_of_paths() const {
    if (strand(0).slots == strand(1).slots) return std::nullopt;
    const std::vector<Sides<std::size_t>> common = common_plateaus();
    const bool paths_differ =
        strand(0).slots[raw(SlotKind::kPath)] != strand(1).slots[raw(SlotKind::kPath)];
    Split split{name_of(paths_differ ? SlotKind::kPath : SlotKind::kEdges), strands_};
    split.active.emplace();
    for (const std::size_t side : {0, 1}) {
      const std::vector<Plateau>& plateaus = history(side).plateaus;
      const std::size_t next = common.empty() ? 0 : common.back()[side] + 1;
      if (next == plateaus.size() && is_cut_off(side)) return std::nullopt;
      split.at[side] = next < plateaus.size() ? plateaus[next].first : history(side).last;
      // One further back, so that the two pass at least one site together.
      const bool starts_at_zero = !common.empty() && plateaus[common.front()[side]].hashes == 0;
      const std::size_t start = common.size() > 1 ? common.end()[-2][side] + 1
                                : starts_at_zero  ? 1
                                                  : 0;
      (*split.active)[side] = active_ranges(history(side), start);
    }
    return split;
  }

  static std::vector<EventRange> active_ranges(const StrandHistory& history,
                                               std::size_t first_plateau) {
    std::vector<EventRange> ranges;
    for (std::size_t index = first_plateau; index <= history.plateaus.size(); ++index) {
      const std::uint64_t first = index == 0 ? 1 : history.plateaus[index - 1].last.in_stream + 1;
      if (index == history.plateaus.size()) {
        ranges.push_back({first, UINT64_MAX});
        break;
      }
      const Plateau& plateau = history.plateaus[index];
      ranges.push_back({first, plateau.first.in_stream});
      auto trap =
          std::ranges::upper_bound(history.traps, plateau.first.in_stream, {}, &Moment::in_stream);
      for (; trap != history.traps.end() && trap->in_stream < plateau.last.in_stream; ++trap) {
        ranges.push_back({trap->in_stream, trap->in_stream});
      }
    }
    return ranges;
  }

  const Histories& histories_;
  Sides<std::size_t> strands_;
  bool only_what_is_hashed_;
};

std::uint64_t birth_of_process(const std::vector<Strand>& strands, std::size_t index) {
  while (strands[index].parent && strands[index].birth != Strand::Birth::kProcess) {
    index = *strands[index].parent;
  }
  return strands[index].born_after;
}

}  // namespace

std::optional<Split> find_first_split(const Histories& histories, bool only_what_is_hashed) {
  const std::vector<Strand>& in_a = histories[0].strands.all;
  const std::vector<Strand>& in_b = histories[1].strands.all;
  if (in_a.empty() || in_b.empty()) return std::nullopt;

  // Processes run in parallel, so the order of their events says little. Rather, a strand that was
  // handed something else by another is likely to be only the second to differ. Among
  // equals the older process goes first, as data does in a pipeline.
  std::optional<Split> first;
  std::tuple<Dependence, std::uint64_t, std::uint64_t> rank_of_first;
  for (std::vector<Sides<std::size_t>> waiting{{0, 0}}; !waiting.empty();) {
    const Sides<std::size_t> twins = waiting.back();
    waiting.pop_back();
    const std::optional<Split> split = Twins{histories, twins, only_what_is_hashed}.first_split();
    if (split) {
      const std::tuple rank{dependence_of(histories, *split), birth_of_process(in_a, twins[0]),
                            split->at[0].event};
      if (!first || rank < rank_of_first) std::tie(first, rank_of_first) = std::pair{split, rank};
    }
    const std::vector<std::size_t>& of_a = in_a[twins[0]].offspring;
    const std::vector<std::size_t>& of_b = in_b[twins[1]].offspring;
    for (std::size_t nth = 0; nth < std::min(of_a.size(), of_b.size()); ++nth) {
      if (split && in_a[of_a[nth]].born_after + 1 >= split->at[0].event) break;
      waiting.push_back({of_a[nth], of_b[nth]});
    }
  }
  return first;
}

}  // namespace drec
