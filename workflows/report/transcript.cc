#include "workflows/report/transcript.h"

#include <algorithm>
#include <charconv>

namespace drec::reporting {
namespace {

constexpr std::size_t kTailBytes = 2048;
constexpr std::size_t kTailLines = 12;
constexpr std::size_t kMostReportBytes = std::size_t{16} << 10;
constexpr std::size_t kBytesSearched = 1024;  // A sanitizer writes its title by itself.
constexpr std::size_t kNone = std::string_view::npos;

std::string_view last_bytes(std::string_view bytes, std::size_t count) {
  return bytes.substr(bytes.size() - std::min(bytes.size(), count));
}

std::string without_colours(std::string_view bytes) {
  std::string text;
  for (std::size_t start = 0; (start = bytes.find("\x1b[")) != kNone;) {
    const std::size_t end = bytes.find_first_not_of("0123456789;", start + 2);
    const bool is_colour = end != kNone && bytes[end] == 'm';
    text += bytes.substr(0, is_colour ? start : start + 2);
    bytes.remove_prefix(is_colour ? end + 1 : start + 2);
  }
  return text += bytes;
}

// Up to the addresses and the pid, which differ from run to run.
std::string title_from(std::string_view line) {
  for (const char* end :
       {"\n", " on address", " on unknown address", " on 0x", " at pc", " (pid="}) {
    line = line.substr(0, line.find(end));
  }
  return without_colours(line);
}

std::optional<SanitizerReport> report_begun_by(const Write& write, std::string_view bytes) {
  bytes = bytes.substr(0, kBytesSearched);
  constexpr std::string_view kUndefined = "runtime error: ";
  if (const std::size_t start = bytes.find(kUndefined); start != kNone) {
    const std::string_view what = bytes.substr(start + kUndefined.size());
    return SanitizerReport{
        write, "UndefinedBehaviorSanitizer: " + without_colours(what.substr(0, what.find('\n')))};
  }
  const std::size_t name_end = bytes.find("Sanitizer: ");
  const std::size_t space = name_end == kNone ? kNone : bytes.rfind(' ', name_end);
  if (space == kNone) return std::nullopt;
  const bool is_error = bytes.substr(0, space).ends_with("ERROR:");
  if (!is_error && !bytes.substr(0, space).ends_with("WARNING:")) return std::nullopt;
  return SanitizerReport{write, title_from(bytes.substr(space + 1)), is_error};
}

}  // namespace

// Each frame is a line such as "    #1 0x55d0c1a2 in main", and a blank line ends them.
std::vector<GuestAddress> SanitizerReport::allocation() const {
  std::vector<GuestAddress> calls;
  const std::size_t first = text.find("allocated from:\n");
  if (!title.starts_with("LeakSanitizer") || first == kNone) return calls;
  std::string_view frames = std::string_view{text}.substr(first, text.find("\n\n", first) - first);
  while (frames.find('#') != kNone && frames.find(" 0x", frames.find('#')) != kNone) {
    frames.remove_prefix(frames.find(" 0x", frames.find('#')) + 3);
    std::uint64_t address = 0;
    std::from_chars(frames.data(), frames.data() + frames.size(), address, 16);
    calls.emplace_back(address);
    frames.remove_prefix(std::min(frames.find('\n'), frames.size()));
  }
  return calls;
}

void Transcript::add(const Write& write, std::string_view bytes,
                     const std::function<bool()>& is_sanitized) {
  if (write.is_output) {
    tail_ += last_bytes(bytes, kTailBytes);
    if (tail_.size() > 2 * kTailBytes) tail_.erase(0, tail_.size() - kTailBytes);
  }
  if (!report_ || !report_->is_error) {
    std::optional<SanitizerReport> begun = report_begun_by(write, bytes);
    if (begun && (!report_ || begun->is_error) && is_sanitized()) report_ = std::move(begun);
  }
  if (report_ && report_->start.descriptor == write.descriptor) extend_report(bytes);
}

void Transcript::extend_report(std::string_view bytes) {
  SanitizerReport& report = *report_;
  report.has_aborted |= report.is_error && bytes.ends_with("==ABORTING\n");
  if (report.is_whole) return;
  report.text += without_colours(bytes.substr(0, kMostReportBytes));
  // A finding of undefined behaviour need not have a summary.
  report.is_whole = report.text.size() >= kMostReportBytes || bytes.find("SUMMARY: ") != kNone ||
                    bytes.find("runtime error: ") != kNone;
}

std::string Transcript::last_lines() const {
  const std::string_view tail = last_bytes(tail_, kTailBytes);
  std::size_t start = tail.size() - (tail.ends_with('\n') ? 1 : 0);
  for (std::size_t lines = 0; lines < kTailLines; ++lines) {
    const std::size_t line_end = start == 0 ? kNone : tail.rfind('\n', start - 1);
    if (line_end == kNone) return without_colours(tail);
    start = line_end;
  }
  return without_colours(tail.substr(start + 1));
}

}  // namespace drec::reporting
