#include "workflows/diff/split.h"

#include <algorithm>
#include <unordered_map>

#include "workflows/conduct/deeds.h"
#include "workflows/diff/differing_inputs.h"

namespace drec {
namespace {

auto ending_of(const Strand& strand) {
  const item::Exit exit = strand.exit.value_or(item::Exit{});
  return std::tuple{exit.killed, exit.code, strand.crash_place()};
}

bool is_outcome(const Deed& deed) {
  return deed.payload.exact != 0 || deed.kind == kExitDeed || deed.kind >= kFirstSignalDeed;
}

// The same strand in both recordings.
class Twins {
 public:
  Twins(const Histories& histories, Sides<std::size_t> strands, Strictness strictness)
      : histories_(histories), strands_(strands), strictness_(strictness) {}

  std::optional<Split> first_split() {
    const bool only_what_is_hashed = strictness_ == Strictness::kAsHashed;
    const bool are_instrumented = strand(0).is_instrumented() && strand(1).is_instrumented();
    std::optional<Split> by_path = are_instrumented ? split_of_paths() : std::nullopt;
    std::optional<Split> by_deeds = split_of_deeds();
    if (!by_path) {
      const bool is_hashed = !are_instrumented || ending_of(strand(0)) != ending_of(strand(1));
      return only_what_is_hashed && !is_hashed ? std::nullopt : by_deeds;
    }
    const bool deeds_come_first = by_deeds && !only_what_is_hashed &&
                                  by_deeds->at[0].event < by_path->at[0].event &&
                                  by_deeds->at[1].event < by_path->at[1].event;
    return deeds_come_first ? by_deeds : by_path;
  }

  std::uint64_t forgiven() const { return forgiven_; }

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

  const char* what_differs(const Deed& a, const Deed& b) const {
    if (a.kind != b.kind) return "event";
    const auto differ = [&](const Likeness& x, const Likeness& y, bool is_exact) {
      return is_exact ? x.exact != y.exact : !x.matches(y);
    };
    if (differ(a.arguments, b.arguments, strictness_ == Strictness::kExact)) {
      return a.kind == kExitDeed ? "exit" : a.kind >= kFirstSignalDeed ? "crash" : "arguments";
    }
    const bool is_exact = strictness_ == Strictness::kExact || strictness_ == Strictness::kAsHashed;
    return differ(a.payload, b.payload, is_exact) ? "output" : nullptr;
  }

  std::optional<Split> split_of_deeds() {
    if (strictness_ != Strictness::kOutcome) return split_of(history(0).deeds, history(1).deeds);
    Sides<std::vector<Deed>> outcomes;
    for (const std::size_t side : {0, 1}) {
      std::ranges::copy_if(history(side).deeds, std::back_inserter(outcomes[side]), is_outcome);
    }
    return split_of(outcomes[0], outcomes[1]);
  }

  std::optional<Split> split_of(const std::vector<Deed>& a, const std::vector<Deed>& b) {
    const auto [in_a, in_b] = std::ranges::mismatch(a, b, [&](const Deed& x, const Deed& y) {
      if (what_differs(x, y) != nullptr) return false;
      if (x.arguments.exact != y.arguments.exact || x.payload.exact != y.payload.exact) ++forgiven_;
      return true;
    });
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
      auto trap = std::ranges::upper_bound(history.traps, plateau.first.in_stream, {},
                                           &StreamMoment::in_stream);
      for (; trap != history.traps.end() && trap->in_stream < plateau.last.in_stream; ++trap) {
        ranges.push_back({trap->in_stream, trap->in_stream});
      }
    }
    return ranges;
  }

  const Histories& histories_;
  Sides<std::size_t> strands_;
  Strictness strictness_;
  std::uint64_t forgiven_ = 0;
};

std::uint64_t birth_of_process(const std::vector<Strand>& strands, std::size_t index) {
  while (strands[index].parent && strands[index].birth != Strand::Birth::kProcess) {
    index = *strands[index].parent;
  }
  return strands[index].born_after;
}

}  // namespace

HistoryComparison compare_histories(const Histories& histories, Strictness strictness) {
  const std::vector<Strand>& in_a = histories[0].strands.all;
  const std::vector<Strand>& in_b = histories[1].strands.all;
  if (in_a.empty() || in_b.empty()) return {};

  // Processes run in parallel, so the order of their events says little. Rather, a strand that was
  // handed something else by another is likely to be only the second to differ. Among
  // equals the older process goes first, as data does in a pipeline.
  std::optional<Split> first;
  std::uint64_t forgiven = 0;
  std::tuple<Dependence, std::uint64_t, std::uint64_t> rank_of_first;
  for (std::vector<Sides<std::size_t>> waiting{{0, 0}}; !waiting.empty();) {
    const Sides<std::size_t> twins = waiting.back();
    waiting.pop_back();
    Twins pair{histories, twins, strictness};
    const std::optional<Split> split = pair.first_split();
    forgiven += pair.forgiven();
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
  return {first, forgiven};
}

}  // namespace drec
