#include "replayer/gdb/monitor.h"

#include <charconv>
#include <iterator>
#include <sstream>
#include <vector>

#include "base/error.h"
#include "base/text.h"
#include "drec/debug.h"

namespace drec::gdb {
namespace {

constexpr std::string_view kHelp = R"(monitor when                  Say which event is next
monitor goto start|end|EVENT  Go to just before that event; in a gdb that drec did not start,
                              then step once to see it
monitor forget                Throw away the copy in which called functions ran
monitor help                  Print this
)";

std::string tell_place(const Timeline& timeline) {
  const bool is_past = timeline.event() > timeline.last_event();
  return fmt::format("{} event {} (process {} has events from {} to {})\n",
                     is_past ? "after" : "before",
                     is_past ? timeline.last_event() : timeline.event(), raw(timeline.pid()),
                     timeline.first_event(), timeline.last_event());
}

std::optional<DebugOptions::Place> parse_place(std::string_view word, const Timeline& timeline) {
  if (word == "start") return DebugOptions::Edge::kStart;
  if (word == "end") return DebugOptions::Edge::kEnd;
  std::uint64_t event = 0;
  const char* end = word.data() + word.size();
  const bool is_number = std::from_chars(word.data(), end, event).ptr == end;
  if (!is_number || event == 0 || event > timeline.last_event()) return std::nullopt;
  return event;
}

Result<std::string> go_to(std::string_view word, Timeline& timeline, Execution& execution) {
  const std::optional<DebugOptions::Place> place = parse_place(word, timeline);
  if (!place) {
    return fmt::format("{} is not start, end, or an event from {} to {}\n", quoted_text(word),
                       timeline.first_event(), timeline.last_event());
  }
  std::string explanation = DREC_TRY(execution.jump(*place));
  if (!explanation.empty()) explanation += '\n';
  return tell_place(timeline) + explanation;
}

}  // namespace

Result<std::string> run_monitor_command(std::string_view command, Timeline& timeline,
                                        Execution& execution) {
  std::istringstream text{std::string{command}};
  const std::vector<std::string> words{std::istream_iterator<std::string>{text}, {}};
  const auto is = [&](std::string_view name, std::size_t operands) {
    return words.size() == 1 + operands && words.front() == name;
  };
  if (is("when", 0)) return tell_place(timeline);
  if (is("goto", 1)) return go_to(words.back(), timeline, execution);
  if (is("forget", 0)) {
    DREC_TRY(execution.calls().forget_results());
    return std::string{};
  }
  if (words.empty() || is("help", 0)) return std::string{kHelp};
  return fmt::format("{} is none of these:\n{}", quoted_text(command.substr(0, 80)), kHelp);
}

}  // namespace drec::gdb
