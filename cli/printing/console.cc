#include "cli/printing/console.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <utility>

#include "cli/printing/output.h"
#include "cli/printing/text.h"

namespace drec::cli {
namespace {

constexpr std::string_view kPlain;
constexpr std::string_view kBold = "\x1b[1m";
constexpr std::string_view kRed = "\x1b[31m";
constexpr std::string_view kYellow = "\x1b[33m";
constexpr std::string_view kEndOfColour = "\x1b[0m";
constexpr std::string_view kEraseLine = "\r\x1b[K";

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

bool stdout_joins_stderr() {
  struct stat out {};
  struct stat error {};
  return fstat(STDOUT_FILENO, &out) == 0 && fstat(STDERR_FILENO, &error) == 0 &&
         out.st_dev == error.st_dev && out.st_ino == error.st_ino;
}

bool is_in_background() {
  const pid_t foreground = tcgetpgrp(STDERR_FILENO);
  return foreground > 0 && foreground != getpgrp();
}

// 0 if unknown.
std::size_t terminal_width() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

// A full line of spaces wraps only if the cursor was past the first column.
void leave_unfinished_terminal_line() {
  if (const std::size_t width = terminal_width(); width > 0) {
    write_message(std::string(width, ' ').append(kEraseLine));
  }
}

}  // namespace

Console::Console(std::string program)
    : program_(std::move(program)),
      terminal_(isatty(STDERR_FILENO) != 0 && variable("TERM") != "dumb"),
      colour_(terminal_ && variable("NO_COLOR").empty()),
      stdout_joins_stderr_(stdout_joins_stderr()) {}

void Console::note(std::string_view text) {
  if (!quiet_) write_line(kPlain, text);
}

void Console::remark(std::string_view text) { write_line(kPlain, text); }

void Console::warning(std::string_view text) {
  write_line(kYellow, fmt::format("warning: {}", text));
}

void Console::error(std::string_view text) { write_line(kRed, text); }

void Console::detail(std::string_view text) { write_line(kPlain, fmt::format("  {}", text)); }

void Console::report_unsteady(const std::vector<std::string>& noises) {
  for (const std::string& noise : noises) warning("not steady: " + noise);
}

void Console::suggest(std::string_view command, const std::filesystem::path& log) {
  if (quiet_) return;
  const std::filesystem::path no_option = log.native().starts_with('-') ? "." / log : log;
  write_line(kBold, fmt::format("next: {} {} {}", shell_quoted(program_), command,
                                shell_quoted(no_option.native())));
}

bool Console::show_progress(std::string_view text) {
  if (quiet_ || line_ == Line::kGuest) return false;
  if (!terminal_) {
    write_line(kPlain, text);
    return true;
  }
  if (guest_owns_terminal_ || is_in_background()) return false;

  std::string line = fmt::format("drec: {}", text);
  // A line that wraps cannot be erased again.
  const std::size_t width = terminal_width();
  if (width > 0 && line.size() >= width) line.resize(width - 1);
  write_message(line.insert(0, kEraseLine));
  line_ = Line::kProgress;
  return true;
}

void Console::clear_progress() {
  if (line_ != Line::kProgress) return;
  write_message(kEraseLine);
  line_ = Line::kEmpty;
}

Result<> Console::write_guest_output(Channel channel, std::string_view bytes) {
  if (!bytes.empty() && (channel == Channel::kStderr || stdout_joins_stderr_)) {
    clear_progress();
    line_ = bytes.back() == '\n' ? Line::kEmpty : Line::kGuest;
    // After an escape sequence the cursor could be anywhere on the guest's screen.
    if (terminal_ && bytes.find('\x1b') != std::string_view::npos) guest_owns_terminal_ = true;
  }
  return write_output(channel, bytes);
}

void Console::report_ending(const Ending& ending) {
  const bool by_drec =
      ending.kind == Ending::Kind::kTimedOut || ending.kind == Ending::Kind::kAborted;
  if (quiet_ && !by_drec) return;
  clear_progress();
  if (terminal_) leave_unfinished_terminal_line();
  line_ = Line::kEmpty;
  write_line(by_drec ? kRed : kPlain, describe_ending(ending));
}

void Console::write_line(std::string_view colour, std::string_view text) {
  clear_progress();
  if (!colour_) colour = kPlain;
  write_message(fmt::format("{}drec: {}{}{}\n", line_ == Line::kGuest ? "\n" : "", colour,
                            harmless(text), colour.empty() ? kPlain : kEndOfColour));
  line_ = Line::kEmpty;
}

}  // namespace drec::cli
