#include "workflows/triage/sanitizer_text.h"

#include <algorithm>
#include <array>
#include <charconv>

namespace drec::triaging {
namespace {

using Text = std::string_view;

constexpr std::size_t kNone = Text::npos;

// Empty if there is no such mark.
Text after(Text text, Text mark) {
  const std::size_t start = text.find(mark);
  return start == kNone ? Text{} : text.substr(start + mark.size());
}

Text before(Text text, Text mark) { return text.substr(0, text.find(mark)); }

std::uint64_t number_at(Text text, int base = 10) {
  std::uint64_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number, base);
  return number;
}

Text take_line(Text& text) {
  const Text line = before(text, "\n");
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

enum class Severity { kNothing, kWarning, kError };

Severity severity_of(Text line) {
  const Text tool = before(after(line, "ERROR: "), ": ");
  if ((tool.ends_with("Sanitizer") || tool == "libFuzzer") && holds(line, "==")) {
    return Severity::kError;
  }
  if (holds(line, "==WARNING: MemorySanitizer: ")) return Severity::kError;
  return holds(line, ": runtime error: ") || line.starts_with("WARNING: ThreadSanitizer: ")
             ? Severity::kWarning
             : Severity::kNothing;
}

// From the line with the title on. Empty if there is none.
Text find_start(Text errors, bool prefers_last_warning) {
  Text warning;
  for (Text rest = errors; !rest.empty();) {
    const Text start = rest;
    const Severity severity = severity_of(take_line(rest));
    if (severity == Severity::kError) return start;
    if (severity == Severity::kWarning && (warning.empty() || prefers_last_warning))
      warning = start;
  }
  return warning;
}

// "#3 0x55d0c1a2  (/bin/a+0x1a2) (BuildId: 5e)", or "#3 0x55d0c1a2 in main /src/a.c:12:3".
// ThreadSanitizer leaves the address out.
std::optional<PrintedFrame> parse_frame(Text line) {
  line.remove_prefix(std::min(line.find_first_not_of(' '), line.size()));
  if (line.size() < 2 || line[0] != '#' || line[1] < '0' || line[1] > '9') return std::nullopt;
  line = before(after(line, " "), " (BuildId: ");
  PrintedFrame printed{GuestAddress{line.starts_with("0x") ? number_at(line.substr(2), 16) : 0},
                       {}};
  StackFrame& frame = printed.frame;
  const std::size_t plus = line.rfind("+0x");
  const std::size_t open = std::min(line.find(" (/"), line.find(" (."));
  if (line.ends_with(')') && plus != kNone && open < plus) {
    frame.module = line.substr(open + 2, plus - open - 2);
    frame.offset = number_at(line.substr(plus + 3), 16);
  } else if (const Text named = after(line, " in "); holds(named, " ")) {
    const Text place = named.substr(named.rfind(' ') + 1);
    frame.function = named.substr(0, named.rfind(' '));
    frame.module = frame.file = before(place, ":");
    if (holds(place, ":")) frame.line = static_cast<int>(number_at(after(place, ":")));
  }
  return printed;
}

// The plain words that it starts with, joined by hyphens.
std::string kind_at(Text text) {
  std::string kind;
  const auto is_plain = [](unsigned char letter) {
    return std::isalpha(letter) != 0 || letter == '-';
  };
  for (; !text.empty(); text = after(text, " ")) {
    const Text word = before(text, " ");
    if (word.empty() || word == "in" || word == "on" || !std::ranges::all_of(word, is_plain)) break;
    kind.append(kind.empty() ? "" : "-").append(word);
  }
  return kind;
}

void parse_title(Text line, Complaint& complaint) {
  complaint.is_fatal = severity_of(line) == Severity::kError;
  if (!complaint.is_fatal && holds(line, ": runtime error: ")) {
    complaint.kind = "undefined-behavior";
    return;
  }
  complaint.pid = static_cast<int>(number_at(after(line, "==")));
  const Text what = after(line, holds(line, "libFuzzer: ") ? "libFuzzer: " : "Sanitizer: ");
  complaint.kind = holds(line, "LeakSanitizer") ? "memory-leak" : kind_at(what);
  complaint.address = GuestAddress{number_at(after(what, " 0x"), 16)};
}

void parse_object(Text line, Complaint& complaint) {
  if (holds(line, "-byte region [0x")) {
    complaint.object = Range::between(GuestAddress{number_at(after(line, "region [0x"), 16)},
                                      GuestAddress{number_at(after(line, ",0x"), 16)});
  } else if (holds(line, " global variable '")) {
    complaint.object = {GuestAddress{number_at(after(line, "(0x"), 16)},
                        number_at(after(line, " of size "))};
    complaint.variable = before(after(line, "variable '"), "'");
  } else if (holds(line, "<== Memory access at offset ")) {
    const GuestAddress frame = complaint.address - number_at(after(line, "at offset "));
    complaint.object =
        Range::between(frame + number_at(after(line, "[")), frame + number_at(after(line, ", ")));
    complaint.variable = before(after(line, "'"), "'");
  }
}

// Where the frames belong that follow this line. Null if they are of no use.
PrintedStack* stack_under(Text line, Complaint& complaint) {
  PrintedStack* stack = &complaint.stack;
  if (line.starts_with("freed by thread")) stack = &complaint.deallocation;
  if (holds(line, "allocated by thread") || holds(line, " is located in stack of thread")) {
    stack = &complaint.allocation;
  }
  return stack->empty() ? stack : nullptr;
}

}  // namespace

bool Complaint::is_of_signal() const {
  constexpr std::array<Text, 7> kKinds{"SEGV", "BUS",  "FPE",          "ILL",
                                       "ABRT", "TRAP", "deadly-signal"};
  return std::ranges::find(kKinds, kind) != kKinds.end();
}

std::optional<Complaint> find_complaint(std::string_view errors, bool has_failed) {
  const Text start = find_start(errors, has_failed);
  if (start.empty()) return std::nullopt;
  Complaint complaint;
  Text rest = start;
  parse_title(take_line(rest), complaint);
  for (PrintedStack* stack = &complaint.stack; !rest.empty();) {
    if (severity_of(before(rest, "\n")) != Severity::kNothing) break;
    const Text line = take_line(rest);
    if (const std::optional<PrintedFrame> frame = parse_frame(line)) {
      if (stack != nullptr) stack->push_back(*frame);
    } else if (line.starts_with("SUMMARY: ")) {
      const std::string kind = kind_at(after(after(line, ": "), ": "));
      if (!kind.empty()) complaint.kind = kind;
      break;
    } else {
      parse_object(line, complaint);
      stack = stack_under(line, complaint);
    }
  }
  // A program may print its input, and that may hold anything.
  if (!has_failed && complaint.stack.empty()) return std::nullopt;
  complaint.text = start.substr(0, start.size() - rest.size());
  return complaint;
}

void ErrorText::add(std::string_view bytes) {
  constexpr std::size_t kKept = std::size_t{128} << 10;
  if (is_closed_) return;
  text_ += bytes;
  if (text_.size() < 2 * kKept) return;
  const Text start = find_start(text_, /*prefers_last_warning=*/true);
  const bool is_error = severity_of(before(start, "\n")) == Severity::kError;
  is_closed_ = is_error && start.size() >= kKept;
  text_.erase(0, text_.size() - (is_closed_ ? start.size() : kKept));
}

}  // namespace drec::triaging
