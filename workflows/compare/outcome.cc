#include "workflows/compare/outcome.h"

#include <algorithm>
#include <charconv>
#include <filesystem>

namespace drec::comparing {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostKept = std::size_t{1} << 20;
constexpr std::size_t kBlockSize = std::size_t{64} << 10;

void fill(std::string& buffer, std::size_t size, std::string_view& bytes) {
  const std::string_view part = bytes.substr(0, size - buffer.size());
  buffer += part;
  bytes.remove_prefix(part.size());
}

bool is_in_word(char letter) {
  return (letter >= '0' && letter <= '9') || (letter >= 'a' && letter <= 'z') ||
         (letter >= 'A' && letter <= 'Z');
}

// Where the kernel puts a program with its heap, and libraries with the stack.
bool is_address(std::uint64_t value, bool has_random_layout) {
  constexpr std::uint64_t kProgram = 0x5555'5555'4000, kTop = 0x8000'0000'0000;
  const std::uint64_t spread = std::uint64_t{1} << (has_random_layout ? 41 : 34);
  return (value >= kProgram && value < kProgram + spread) ||
         (value >= kTop - spread && value < kTop);
}

// A place in what one run printed. Each kind of noise gives its length here, or else 0.
class Cursor {
 public:
  Cursor(const Outcome& outcome, Channel channel)
      : outcome_(outcome),
        channel_(channel),
        text_(outcome.printed[static_cast<std::size_t>(channel)].start()) {}

  std::string_view rest() const { return text_.substr(at_); }
  void skip(std::size_t count) { at_ += count; }
  bool is_within_word() const { return at_ > 0 && is_in_word(text_[at_ - 1]); }

  std::size_t pid() const { return length_if_here(std::to_string(outcome_.pid)); }

  std::size_t address() const {
    if (!rest().starts_with("0x")) return 0;
    std::uint64_t value = 0;
    const char* end = std::from_chars(rest().begin() + 2, rest().end(), value, 16).ptr;
    return is_address(value, outcome_.has_random_layout) ? end - rest().begin() : 0;
  }

  std::size_t name() const {
    std::size_t longest = 0;
    for (const std::string& path : outcome_.names->paths) {
      longest = std::max(longest, length_if_here(path));
    }
    const std::string_view before = text_.substr(0, at_);
    const bool starts_message = channel_ == Channel::kStderr && (at_ == 0 || before.back() == '\n');
    for (const std::string& word : outcome_.names->words) {
      if (length_if_here(word) == 0) continue;
      const bool signs_message = starts_message && rest().substr(word.size()).starts_with(':');
      const bool shows_usage = before.ends_with("usage: ") || before.ends_with("Usage: ");
      if (signs_message || shows_usage) longest = std::max(longest, word.size());
    }
    return longest;
  }

  // The line, or as much of it as lies near.
  std::string excerpt() const {
    constexpr std::size_t kLead = 30, kLongest = 100;
    const std::size_t line = text_.substr(0, at_).rfind('\n') + 1;
    const std::size_t start = std::max(line, at_ - std::min(at_, kLead));
    const std::size_t end = std::min(text_.find('\n', at_), text_.size()) + 1;
    return std::string{text_.substr(start, std::min(end - start, kLongest))};
  }

 private:
  std::size_t length_if_here(std::string_view word) const {
    const bool is_here = rest().starts_with(word) &&
                         (rest().size() == word.size() || !is_in_word(rest()[word.size()]));
    return is_here ? word.size() : 0;
  }

  const Outcome& outcome_;
  Channel channel_;
  std::string_view text_;
  std::size_t at_ = 0;
};

// Only if both have the same kind of it: a result may well be equal to one of the pids.
bool skip_noise(Cursor& a, Cursor& b, Contrast& found) {
  if (a.is_within_word()) return false;
  for (const auto kind : {&Cursor::pid, &Cursor::address, &Cursor::name}) {
    const std::size_t in_a = (a.*kind)(), in_b = in_a == 0 ? 0 : (b.*kind)();
    if (in_b == 0) continue;
    found.has_forgiven_pid |= kind == &Cursor::pid;
    a.skip(in_a);
    b.skip(in_b);
    return true;
  }
  return false;
}

// True if nothing is left of either.
bool skip_what_is_alike(Cursor& a, Cursor& b, bool is_strict, Contrast& found) {
  while (!a.rest().empty() && !b.rest().empty()) {
    if (!is_strict && skip_noise(a, b, found)) continue;
    if (a.rest().front() != b.rest().front()) break;
    a.skip(1);
    b.skip(1);
  }
  return a.rest().empty() && b.rest().empty();
}

}  // namespace

void Printout::append(std::string_view bytes) {
  fill(start_, kMostKept, bytes);
  while (!bytes.empty()) {
    fill(last_block_, kBlockSize, bytes);
    if (last_block_.size() < kBlockSize) break;
    blocks_.add(last_block_);
    last_block_.clear();
  }
}

bool OwnNames::are_quoted_in(std::string_view call) const {
  const auto is_quoted = [&](const std::string& name) {
    return call.find(name + '"') != std::string_view::npos;
  };
  return std::ranges::any_of(paths, is_quoted) || std::ranges::any_of(words, is_quoted);
}

OwnNames find_own_names(const std::vector<std::string>& command,
                        const std::vector<std::string>& other) {
  OwnNames names;
  const auto add = [&](const std::string& name) {
    if (name.empty()) return;
    (name.find_first_of("./") == std::string::npos ? names.words : names.paths).push_back(name);
  };
  for (const std::string& word : command) {
    std::error_code ignored;
    const bool is_file = fs::is_regular_file(word, ignored);
    if (std::ranges::count(other, word) > 0 || !(is_file || word == command.front())) continue;
    add(word);
    add(fs::path{word}.filename());
    if (!is_file) continue;
    add(fs::absolute(word, ignored));
    add(fs::canonical(word, ignored));
  }
  return names;
}

Contrast contrast(const Outcome& a, const Outcome& b, bool is_strict) {
  Contrast found;
  for (const Channel channel : {Channel::kStdout, Channel::kStderr}) {
    const Printout& of_a = a.printed[static_cast<std::size_t>(channel)];
    const Printout& of_b = b.printed[static_cast<std::size_t>(channel)];
    const bool has_same_rest = of_a.has_same_rest(of_b);
    if (has_same_rest && of_a.start() == of_b.start()) continue;
    Cursor in_a{a, channel}, in_b{b, channel};
    const bool starts_alike = skip_what_is_alike(in_a, in_b, is_strict, found);
    found.has_forgiven = true;
    if (starts_alike && has_same_rest) continue;
    found = {channel == Channel::kStdout ? "stdout" : "stderr"};
    if (!starts_alike) found.excerpts = {in_a.excerpt(), in_b.excerpt()};
    return found;
  }
  return a.ending == b.ending ? found : Contrast{"status"};
}

}  // namespace drec::comparing
