#include "workflows/diff/compare_logs.h"

#include <algorithm>

#include "base/error.h"
#include "base/side_by_side.h"
#include "base/text.h"
#include "replayer/blocks/parting.h"
#include "replayer/event_sight.h"
#include "workflows/diff/differing_inputs.h"
#include "workflows/diff/event_texts.h"
#include "workflows/diff/split.h"

namespace drec {
namespace {

using Logs = Sides<std::filesystem::path>;

// The strand's first event that is known and comes no earlier than that one of its stream.
StreamMoment next_moment(const StrandHistory& history, std::uint64_t in_stream) {
  StreamMoment next = history.last;
  const auto consider = [&](const StreamMoment& moment) {
    if (moment.in_stream >= in_stream && moment.in_stream < next.in_stream) next = moment;
  };
  for (const Deed& deed : history.deeds) consider(deed.at);
  for (const Plateau& plateau : history.plateaus) consider(plateau.first);
  return next;
}

// From the first line that differs by more than noise, or else from the first byte that does.
Sides<std::string> excerpts_that_differ(const Histories& histories,
                                        const Sides<std::string>& payloads) {
  constexpr std::size_t kLead = 30, kLongest = 100;
  Sides<std::string_view> shown{payloads[0], payloads[1]};
  for (Sides<std::string_view> rest = shown; !rest[0].empty() || !rest[1].empty();) {
    Sides<std::string_view> lines;
    Sides<Likeness> likenesses;
    for (const std::size_t side : {0, 1}) {
      lines[side] = rest[side].substr(0, std::min(rest[side].find('\n'), rest[side].size()) + 1);
      rest[side].remove_prefix(lines[side].size());
      likenesses[side] = histories[side].noise.likeness_of(bytes_in(lines[side]));
    }
    if (likenesses[0].matches(likenesses[1])) continue;
    shown = lines;
    break;
  }
  const std::size_t common = std::ranges::mismatch(shown[0], shown[1]).in1 - shown[0].begin();
  const std::size_t start = common - std::min(common, kLead);
  const auto excerpt = [&](std::string_view text) {
    return (start > 0 ? "..." : "") + quoted_text(text.substr(start, kLongest)) +
           (text.size() > start + kLongest ? "..." : "");
  };
  return {excerpt(shown[0]), excerpt(shown[1])};
}

class Explainer {
 public:
  Explainer(const Logs& logs, const Histories& histories, Split split, bool may_handle_sigsegv)
      : logs_(logs),
        histories_(histories),
        split_(std::move(split)),
        replay_{.may_handle_sigsegv = may_handle_sigsegv} {}

  Result<Difference> explain() {
    if (split_.active) DREC_TRY(find_blocks());
    DREC_TRY(run_side_by_side([&](std::size_t side) { return complete(side); }));
    Difference difference{split_.kind, std::move(sides_[0]), std::move(sides_[1]),
                          std::move(branch_), find_differing_inputs(histories_, split_)};
    DREC_TRY(describe_events(logs_, difference));
    if (difference.kind == "output") {
      const Sides<std::string> excerpts = excerpts_that_differ(histories_, payloads_);
      difference.a.text += ", with " + excerpts[0];
      difference.b.text += ", with " + excerpts[1];
    }
    return difference;
  }

 private:
  const Strand& strand(std::size_t side) const {
    return histories_[side].strands.all[split_.strands[side]];
  }

  PathStretch stretch(std::size_t side) const {
    return {logs_[side], strand(side).stream, strand(side).tid, strand(side).slots_address,
            (*split_.active)[side]};
  }

  Result<> find_blocks() {
    Parting parting = DREC_TRY(find_parting({stretch(0), stretch(1)}, replay_));
    branch_ = std::move(parting.branch);
    for (const std::size_t side : {0, 1}) {
      const StrandHistory& history = histories_[side].by_strand[split_.strands[side]];
      std::optional<Parting::Side>& block = parting.sides[side];
      split_.has_ended[side] = !block;
      split_.at[side] = block ? next_moment(history, block->event) : history.last;
      if (!block) continue;
      sides_[side].text = "a block that the other did not run there";
      sides_[side].stack = std::move(block->stack);
    }
    return {};
  }

  Result<> complete(std::size_t side) {
    DifferenceSide& own = sides_[side];
    own.event = split_.at[side].event;
    own.pid = raw(strand(side).pid);
    own.tid = raw(strand(side).tid);
    if (split_.has_ended[side]) own.text = "nothing more: the thread had ended";
    if (!own.stack.empty() || own.event == 0) return {};
    EventSight sight = DREC_TRY(
        look_at_event(logs_[side], replay_, strand(side).stream, split_.at[side].in_stream));
    own.stack = std::move(sight.stack);
    payloads_[side] = std::move(sight.payload);
    return {};
  }

  const Logs& logs_;
  const Histories& histories_;
  Split split_;
  ReplayOptions replay_;
  Sides<DifferenceSide> sides_;
  Sides<std::string> payloads_;
  std::vector<StackFrame> branch_;
};

}  // namespace

Result<Diff> compare_logs(const Logs& logs, const LogComparison& options) {
  const bool is_for_hash = options.strictness == Strictness::kAsHashed;
  Histories histories;
  DREC_TRY(run_side_by_side([&](std::size_t side) -> Result<> {
    Result<History> history = read_history(logs[side], !is_for_hash, options.may_handle_sigsegv);
    if (history) {
      histories[side] = *std::move(history);
      return {};
    }
    Error error = history.error();
    const std::string name = printable(logs[side].native());
    const bool lacks_name = !is_for_hash && error.message.find(name) == std::string::npos;
    if (lacks_name) error.message = fmt::format("{}: {}", name, error.message);
    return error;
  }));

  Diff result;
  for (const std::size_t side : {1, 0}) {
    const std::string& why = histories[side].strands.truncation;
    if (!why.empty())
      result.truncation = fmt::format("{}: {}", printable(logs[side].native()), why);
  }
  auto [split, forgiven] = compare_histories(histories, options.strictness);
  result.forgiven = forgiven;
  if (split) {
    result.first_difference = DREC_TRY(
        Explainer(logs, histories, *std::move(split), options.may_handle_sigsegv).explain());
  }
  return result;
}

Result<Diff> diff(const std::filesystem::path& a, const std::filesystem::path& b,
                  const DiffOptions& options) {
  return compare_logs({a, b}, {options.may_handle_sigsegv,
                               options.strict ? Strictness::kExact : Strictness::kForgiving});
}

}  // namespace drec
