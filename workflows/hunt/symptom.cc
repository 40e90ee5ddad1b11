#include "workflows/hunt/symptom.h"

#include <algorithm>
#include <cctype>
#include <set>

#include "base/error.h"
#include "base/scratch_file.h"

namespace drec::hunting {
namespace {

bool is_letter(char letter) { return std::isalpha(static_cast<unsigned char>(letter)) != 0; }
bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

// As in `queue.c:41`, `"queue.py", line 41` and `queue.sh: line 41`.
std::optional<std::string> source_line_at(std::string_view text, std::size_t dot) {
  const std::size_t name_end = text.find_first_of(":\"", dot);
  if (name_end == std::string_view::npos) return std::nullopt;
  const std::initializer_list<std::string_view> languages{".c",   ".cc", ".cpp", ".cxx", ".h",
                                                          ".hpp", ".go", ".rs",  ".py",  ".sh",
                                                          ".js",  ".ts", ".rb",  ".pl",  ".java"};
  if (std::ranges::count(languages, text.substr(dot, name_end - dot)) == 0) return std::nullopt;
  for (const std::string_view link : {":", "\", line ", ": line "}) {
    if (!text.substr(name_end).starts_with(link)) continue;
    const std::string_view rest = text.substr(name_end + link.size());
    const std::string_view number{rest.begin(), std::ranges::find_if_not(rest, is_digit)};
    if (number.empty()) continue;
    const std::size_t start = text.find_last_of("/ \t\n\"(", dot) + 1;
    return fmt::format("{}:{}", text.substr(start, name_end - start), number);
  }
  return std::nullopt;
}

std::string first_words(std::string_view line) {
  constexpr int kMostWords = 3;
  std::string words;
  // Values tend to follow these.
  line = line.substr(0, line.find_first_of("\"'`=[{"));
  for (int count = 0; count < kMostWords && !line.empty();) {
    const std::size_t end = std::min(line.find_first_of(" \t:,"), line.size());
    const std::string_view word = line.substr(0, end);
    line.remove_prefix(std::min(end + 1, line.size()));
    if (word.empty() || !std::ranges::all_of(word, is_letter)) continue;
    words.append(word) += ' ';
    ++count;
  }
  return words;
}

std::string name_of(const StackFrame& frame, bool with_line) {
  if (frame.function && !with_line) return *frame.function;
  if (frame.file && frame.line) {
    return fmt::format("{}:{}", std::filesystem::path{*frame.file}.filename().native(),
                       *frame.line);
  }
  return with_line ? fmt::format("{:x}", frame.offset.value_or(0)) : "";
}

// Which thread of a cycle is which is a matter of chance.
std::set<std::string> places_in_deadlocks(const Report& report) {
  std::set<std::string> places;
  for (const ThreadReport& thread : report.threads) {
    const bool is_in_cycle = std::ranges::any_of(report.deadlocks, [&](const auto& cycle) {
      return std::ranges::count(cycle, thread.tid) != 0;
    });
    if (is_in_cycle && thread.own_frame)
      places.insert(name_of(thread.stack[*thread.own_frame], true));
  }
  return places;
}

std::string signature_of(const Report& report, const Attempt& attempt) {
  const Ending& ending = attempt.trial.ending;
  std::string signature = fmt::format("{} {} {}", raw(ending.kind), ending.code, report.cause);
  if (ending.kind == Ending::Kind::kTimedOut) {
    for (const std::string& place : places_in_deadlocks(report)) signature += ' ' + place;
    // A loop is stopped at any of its lines.
    if (report.deadlocks.empty() && report.location) signature += name_of(*report.location, false);
    return signature;
  }
  if (report.cause != "exit" && report.location) return signature + name_of(*report.location, true);
  return signature + ' ' + gist_of(attempt.last_output);
}

}  // namespace

std::string gist_of(std::string_view output) {
  for (std::size_t dot = output.size(); dot-- > 0;) {
    if (output[dot] != '.') continue;
    if (std::optional<std::string> line = source_line_at(output, dot)) return *std::move(line);
  }
  output = output.substr(0, output.find_last_not_of("\n ") + 1);
  return first_words(output.substr(output.rfind('\n') + 1));
}

Result<Symptom> examine(Attempt& attempt, const CampaignOptions& options) {
  Descriptor log = DREC_TRY(attempt.trial.log.write());
  Report report =
      DREC_TRY(drec::report(path_to(log), {.may_handle_sigsegv = options.may_handle_sigsegv}));
  std::string signature = signature_of(report, attempt);
  return Symptom{std::move(signature),
                 std::move(log),
                 {.ending = attempt.trial.ending,
                  .cause = std::move(report.cause),
                  .summary = std::move(report.summary),
                  .location = std::move(report.location),
                  .output = std::move(report.output)}};
}

}  // namespace drec::hunting
