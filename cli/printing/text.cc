#include "cli/printing/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

namespace drec::cli {
namespace {

bool is_visible(char32_t code) {
  const auto within = [code](char32_t first, char32_t last) {
    return code >= first && code <= last;
  };
  const bool control = code < 0x20 || within(0x7f, 0x9f);
  const bool no_character = within(0xd800, 0xdfff) || within(0xfffe, 0xffff) || code > 0x10ffff;
  const bool reorders_line =
      code == 0x61c || within(0x200e, 0x200f) || within(0x2028, 0x202e) || within(0x2066, 0x2069);
  return !control && !no_character && !reorders_line;
}

// The length of the visible character that `bytes` start with, or 0.
std::size_t visible_length(std::string_view bytes) {
  const auto lead = static_cast<unsigned char>(bytes.front());
  const auto length = static_cast<std::size_t>(std::countl_one(lead));
  if (length == 0) return is_visible(lead) ? 1 : 0;
  if (length == 1 || length > 4 || length > bytes.size()) return 0;

  char32_t code = lead & (0x7fU >> length);
  for (const char byte : bytes.substr(1, length - 1)) {
    if ((byte & 0xc0) != 0x80) return 0;
    code = (code << 6) | (byte & 0x3f);
  }
  constexpr std::array<char32_t, 5> kSmallestOfLength = {0, 0, 0x80, 0x800, 0x10000};
  return code >= kSmallestOfLength[length] && is_visible(code) ? length : 0;
}

bool needs_no_quotes(char byte) {
  return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') ||
         (byte >= '0' && byte <= '9') ||
         std::string_view{"_-+./,:@"}.find(byte) != std::string_view::npos;
}

}  // namespace

std::string harmless(std::string_view bytes) {
  std::string text;
  while (!bytes.empty()) {
    const std::size_t length = visible_length(bytes);
    if (length == 0) text += fmt::format("\\x{:02x}", static_cast<unsigned char>(bytes.front()));
    text += bytes.substr(0, length);
    bytes.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return text;
}

std::string shell_quoted(std::string_view bytes) {
  if (!bytes.empty() && std::ranges::all_of(bytes, needs_no_quotes)) return std::string{bytes};

  // Only $'...' can spell a byte by its number.
  const bool needs_escapes = harmless(bytes) != bytes;
  std::string inside;
  for (const char byte : bytes) {
    if (byte == '\'') {
      inside += needs_escapes ? R"(\')" : R"('\'')";
    } else if (byte == '\\' && needs_escapes) {
      inside += R"(\\)";
    } else {
      inside += byte;
    }
  }
  return fmt::format("{}'{}'", needs_escapes ? "$" : "", harmless(inside));
}

std::string describe_command(const std::vector<std::string>& words) {
  std::string text;
  for (const std::string& word : words) text += (text.empty() ? "" : " ") + shell_quoted(word);
  return text;
}

std::string_view last_line_of(std::string_view text) {
  text = text.substr(0, text.find_last_not_of('\n') + 1);
  return text.substr(text.rfind('\n') + 1);
}

std::string describe_signal(int number) {
  if (const char* name = sigabbrev_np(number)) return fmt::format("SIG{}", name);
  return fmt::format("signal {}", number);
}

std::string describe_size(std::uint64_t bytes) {
  if (bytes < 1024) return fmt::format("{} bytes", bytes);
  const auto power = (std::bit_width(bytes) - 1) / 10;
  const double amount = static_cast<double>(bytes) / static_cast<double>(1ULL << (10 * power));
  return fmt::format("{:.1f} {}iB", amount, "KMGTPE"[power - 1]);
}

std::string describe_events(std::uint64_t count) {
  return fmt::format("{} event{}", count, count == 1 ? "" : "s");
}

std::string describe_event(const Event& event) {
  if (event.tid == event.pid)
    return fmt::format("{:>7} [{}] {}", event.number, event.pid, event.text);
  return fmt::format("{:>7} [{}/{}] {}", event.number, event.pid, event.tid, event.text);
}

std::string describe_ending(const Ending& ending) {
  switch (ending.kind) {
    case Ending::Kind::kExited:
      return fmt::format("the guest exited with status {}", ending.code);
    case Ending::Kind::kKilled:
      return fmt::format("the guest was killed by {}", describe_signal(ending.code));
    case Ending::Kind::kTimedOut:
      return "the guest timed out and was ended at its --timeout";
    case Ending::Kind::kAborted:
      break;
  }
  return fmt::format("the recording was aborted: {}", ending.reason);
}

std::string describe_frame(const StackFrame& frame) {
  std::string place = "unknown code";
  if (frame.file) {
    place = frame.line ? fmt::format("{}:{}", *frame.file, *frame.line) : *frame.file;
  } else if (frame.module) {
    place = frame.offset ? fmt::format("{}+{:#x}", *frame.module, *frame.offset) : *frame.module;
  }
  if (!frame.function) return place;
  const bool has_parameters = frame.function->find('(') != std::string::npos;
  return fmt::format("{}{} {}", *frame.function, has_parameters ? "" : "()", place);
}

std::vector<std::string> describe_stack(const std::vector<StackFrame>& stack) {
  constexpr std::size_t kMostShown = 16;
  std::vector<std::string> lines;
  for (const StackFrame& frame : stack) {
    if (lines.size() == kMostShown) {
      lines.push_back(fmt::format("and {} more, which --json lists", stack.size() - kMostShown));
      break;
    }
    lines.push_back((lines.empty() ? "at " : "from ") + describe_frame(frame));
  }
  return lines;
}

std::string describe_verdict(Verdict verdict) {
  switch (verdict) {
    case Verdict::kFaithful:
      return "faithful";
    case Verdict::kDiverged:
      return "diverged";
    case Verdict::kTruncated:
      break;
  }
  return "truncated";
}

}  // namespace drec::cli
