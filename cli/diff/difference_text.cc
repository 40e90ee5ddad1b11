#include "cli/diff/difference_text.h"

#include <fmt/core.h>

#include <map>

#include "cli/printing/text.h"

namespace drec::cli {
namespace {

std::string phrase_for(const std::string& kind,
                       const std::map<std::string_view, const char*>& phrases) {
  const auto known = phrases.find(kind);
  return known == phrases.end() ? kind : known->second;
}

std::string describe_kind(const std::string& kind) {
  return phrase_for(kind, {{"path", "they take different paths"},
                           {"edges", "they take different paths"},
                           {"event", "they do different things"},
                           {"arguments", "they make a call with different arguments"},
                           {"output", "they write different bytes"},
                           {"crash", "they crash at different places"},
                           {"exit", "they end differently"}});
}

std::string describe_input(const std::string& kind) {
  return phrase_for(kind, {{"short read", "a short read"},
                           {"data", "the data read"},
                           {"result", "the result of a call"},
                           {"clock", "a clock"},
                           {"random", "random bytes"},
                           {"pid", "a pid"},
                           {"status", "the status of a child"},
                           {"signal", "the moment of a signal"},
                           {"file", "a program or a mapped file"},
                           {"schedule", "the schedule"},
                           {"arguments", "the arguments"},
                           {"environment", "the environment"},
                           {"address", "addresses"}});
}

class Lines {
 public:
  void add(std::size_t depth, std::string_view line) {
    text += std::string(2 * depth, ' ') + harmless(line) + '\n';
  }

  void add_side(std::string_view name, const DifferenceSide& side) {
    add(0, fmt::format("{}, at event {} (pid {}, thread {}): {}", name, side.event, side.pid,
                       side.tid, side.text));
    for (const std::string& frame : describe_stack(side.stack)) add(1, frame);
  }

  void add_given(std::string_view name, std::optional<std::uint64_t> event,
                 const std::string& given) {
    add(2, event ? fmt::format("{}, at event {}: {}", name, *event, given)
                 : fmt::format("{}: {}", name, given));
  }

  std::string text;
};

}  // namespace

std::string describe_difference(const Difference& difference, std::string_view a,
                                std::string_view b) {
  Lines lines;
  const std::string place =
      difference.branch.empty()
          ? ""
          : ", from the branch at " + describe_frame(difference.branch.front());
  lines.add(0, "first difference: " + describe_kind(difference.kind) + place);
  lines.add_side(a, difference.a);
  lines.add_side(b, difference.b);
  if (!difference.inputs.empty()) lines.add(0, "inputs that differed before it, the latest first:");
  for (const DifferingInput& input : difference.inputs) {
    lines.add(1, describe_input(input.kind));
    lines.add_given(a, input.event_a, input.a);
    lines.add_given(b, input.event_b, input.b);
  }
  return lines.text;
}

}  // namespace drec::cli
