#include "workflows/diff/differing_inputs.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace drec {
namespace {

constexpr std::size_t kLongestText = 200;

const char* name_of(InputSource kind) {
  constexpr std::array kNames{"data", "result", "clock", "random", "pid", "status", "signal"};
  return kNames.at(raw(kind));
}

// A strand in both runs, up to but not including these events.
struct Past {
  Sides<std::size_t> strands;
  Sides<std::uint64_t> ends;
};

Past past_of(const Split& split) {
  // A write that fails or falls short has other bytes for that very reason.
  const auto end = [&](std::size_t side) {
    return split.at[side].event + (split.has_ended[side] || split.kind == "output" ? 1 : 0);
  };
  return {split.strands, {end(0), end(1)}};
}

std::span<const Input> inputs_in(const Histories& histories, const Past& past, std::size_t side,
                                 InputSource kind) {
  const auto& by_kind = histories[side].by_strand[past.strands[side]].inputs;
  const auto inputs = by_kind.find(kind);
  if (inputs == by_kind.end()) return {};
  return {inputs->second.begin(),
          std::ranges::lower_bound(inputs->second, past.ends[side], {}, &Input::event)};
}

std::optional<DifferingInput> compare(const Histories& histories, const Past& past,
                                      InputSource kind) {
  const std::span<const Input> a = inputs_in(histories, past, 0, kind);
  const std::span<const Input> b = inputs_in(histories, past, 1, kind);
  DifferingInput found;
  found.kind = name_of(kind);
  if (kind == InputSource::kSignal) {
    // It never comes at the same place twice.
    if (!a.empty()) found.event_a = a.back().event;
    if (!b.empty()) found.event_b = b.back().event;
  }
  for (std::size_t nth = 0; nth < std::min(a.size(), b.size()); ++nth) {
    if (a[nth].hash == b[nth].hash) continue;
    std::tie(found.event_a, found.event_b) = std::pair{a[nth].event, b[nth].event};
    if (kind == InputSource::kRead || kind == InputSource::kResult)
      break;  // The rest follow from it.
  }
  return found.event_a || found.event_b ? std::optional{found} : std::nullopt;
}

void add_from_events(const Histories& histories, const Past& past,
                     std::vector<DifferingInput>& inputs) {
  const auto earlier = static_cast<std::ptrdiff_t>(inputs.size());
  for (auto number = raw(InputSource::kRead); number <= raw(InputSource::kSignal); ++number) {
    const auto input = compare(histories, past, InputSource{number});
    if (input && std::ranges::count(inputs, input->kind, &DifferingInput::kind) == 0)
      inputs.push_back(*input);
  }
  std::ranges::sort(inputs.begin() + earlier, inputs.end(), std::greater{},
                    &DifferingInput::event_a);
}

void add_from_files(const Histories& histories, const Past& past,
                    std::vector<DifferingInput>& inputs) {
  const std::vector<OpenedFile>& a = histories[0].by_strand[past.strands[0]].files;
  const std::vector<OpenedFile>& b = histories[1].by_strand[past.strands[1]].files;
  const auto [in_a, in_b] =
      std::ranges::mismatch(a, b, {}, &OpenedFile::fingerprint, &OpenedFile::fingerprint);
  if (in_a == a.end() || in_b == b.end() || in_a->event >= past.ends[0] ||
      std::ranges::count(inputs, "file", &DifferingInput::kind) != 0) {
    return;
  }
  const char* remark = in_a->path == in_b->path ? ", with other contents" : "";
  inputs.push_back({"file", printable(in_a->path), printable(in_b->path) + remark, {}, {}});
}

// Most runs differ in these, whatever else they do.
bool is_commonplace(const DifferingInput& input) {
  return input.kind == "clock" || input.kind == "pid" || input.kind == "schedule";
}

// An entry that is in only one of the two lists, beside the one of its name in the other.
std::optional<DifferingInput> compare_environments(Sides<std::vector<std::string>> variables) {
  const auto name_in = [](std::string_view variable) {
    return variable.substr(0, variable.find('='));
  };
  for (std::vector<std::string>& list : variables) {
    // A shell keeps its own state in these.
    std::erase_if(list, [&](const std::string& entry) {
      return name_in(entry) == "_" || name_in(entry) == "OLDPWD";
    });
    std::ranges::sort(list, {}, name_in);
  }
  const auto [a, b] = std::ranges::mismatch(variables[0], variables[1]);
  const bool has_a = a != variables[0].end(), has_b = b != variables[1].end();
  if (!has_a && !has_b) return std::nullopt;
  const std::string_view name =
      has_a && has_b ? std::min(name_in(*a), name_in(*b)) : name_in(has_a ? *a : *b);
  const auto show = [&](bool exists, auto entry) {
    return exists && name_in(*entry) == name ? printable(entry->substr(0, kLongestText))
                                             : "no " + printable(name);
  };
  return DifferingInput{"environment", show(has_a, a), show(has_b, b), {}, {}};
}

std::string join(const std::vector<std::string>& words) {
  std::string line;
  for (const std::string& word : words) line += (line.empty() ? "" : " ") + word;
  return printable(line.substr(0, kLongestText));
}

bool has_threads(const History& history, std::size_t index) {
  const std::vector<Strand>& strands = history.strands.all;
  return std::ranges::any_of(strands, [&](const Strand& other) {
    return other.stream == strands[index].stream && other.birth == Strand::Birth::kThread;
  });
}

}  // namespace

Dependence dependence_of(const Histories& histories, const Split& split) {
  const Past past = past_of(split);
  if (compare(histories, past, InputSource::kStatus)) return Dependence::kLikely;
  const std::span<const Input> a = inputs_in(histories, past, 0, InputSource::kRead);
  const std::span<const Input> b = inputs_in(histories, past, 1, InputSource::kRead);
  const auto [in_a, in_b] = std::ranges::mismatch(a, b, {}, &Input::hash, &Input::hash);
  if (in_a == a.end() || in_b == b.end()) return Dependence::kNone;
  const bool was_written =
      histories[0].written.contains(in_a->hash) && histories[1].written.contains(in_b->hash);
  return was_written ? Dependence::kLikely : Dependence::kPossible;
}

std::vector<DifferingInput> find_differing_inputs(const Histories& histories, const Split& split) {
  std::vector<DifferingInput> inputs;
  for (Past past = past_of(split);;) {
    add_from_events(histories, past, inputs);
    add_from_files(histories, past, inputs);
    const Strand& a = histories[0].strands.all[past.strands[0]];
    const Strand& b = histories[1].strands.all[past.strands[1]];
    if (!a.parent || !b.parent) break;
    past = {{*a.parent, *b.parent}, {a.born_after + 1, b.born_after + 1}};
  }

  const FirstStack& a = histories[0].start;
  const FirstStack& b = histories[1].start;
  if (a.arguments != b.arguments)
    inputs.push_back({"arguments", join(a.arguments), join(b.arguments), {}, {}});
  if (const auto variable = compare_environments({a.environment, b.environment}))
    inputs.push_back(*variable);
  if (has_threads(histories[0], split.strands[0])) {
    inputs.push_back({"schedule", "the threads took turns in one order", "and in another", {}, {}});
  }
  // They nearly always differ, so they are named only for want of anything better.
  if (std::ranges::all_of(inputs, is_commonplace) && a.address != b.address) {
    const auto show = [](GuestAddress stack) {
      return fmt::format("a layout with the stack at {:#x}, and AT_RANDOM", stack.value());
    };
    inputs.push_back({"address", show(a.address), show(b.address), {}, {}});
  }
  return inputs;
}

}  // namespace drec
