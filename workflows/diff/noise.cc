#include "workflows/diff/noise.h"

#include <fcntl.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>

#include "workflows/conduct/running_hash.h"

namespace drec {
namespace {

constexpr std::size_t kMostLearnt = std::size_t{1} << 20;
constexpr std::uint64_t kUsualStack = 8 << 20;
// What mkstemp and its kin draw at random.
constexpr std::size_t kRandomLetters = 6;

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

bool is_in_word(char letter) {
  return is_digit(letter) || (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
         letter == '_';
}

std::optional<std::uint64_t> number_in(std::string_view word, int base) {
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(word.begin(), word.end(), number, base);
  return error == std::errc{} && end == word.end() ? std::optional{number} : std::nullopt;
}

// Calls visit(what lies before the word, the word). The last word is empty.
void for_each_word(std::string_view text, const auto& visit) {
  for (auto at = text.begin();;) {
    const auto start = std::find_if(at, text.end(), is_in_word);
    const auto end = std::find_if_not(start, text.end(), is_in_word);
    visit(std::string_view{std::exchange(at, end), start}, std::string_view{start, end});
    if (start == end) return;
  }
}

// Turns each HH:MM:SS and its fraction into one "?".
std::string without_times_of_day(std::string_view text) {
  constexpr std::string_view kShape = "00:00:00";
  const auto fits = [](char shape, char letter) {
    return shape == '0' ? is_digit(letter) : letter == shape;
  };
  std::string rest;
  while (!text.empty()) {
    if (!std::ranges::equal(kShape, text.substr(0, kShape.size()), fits)) {
      rest += text.front();
      text.remove_prefix(1);
      continue;
    }
    rest += '?';
    text.remove_prefix(kShape.size());
    if (text.starts_with('.') || text.starts_with(',')) {
      text.remove_prefix(std::min(text.find_first_not_of("0123456789", 1), text.size()));
    }
  }
  return rest;
}

bool creates_temporary(const Call& call) {
  constexpr std::uint64_t kNew = O_CREAT | O_EXCL;
  switch (call.number) {
    case SYS_open:
      return (call.args[1] & kNew) == kNew && call.args[2] == 0600;
    case SYS_openat:
      return (call.args[2] & kNew) == kNew && call.args[3] == 0600;
    case SYS_mkdir:
      return call.args[1] == 0700;
    default:
      return false;
  }
}

}  // namespace

void Likeness::add(const Likeness& part) {
  exact = RunningHash{}.add(exact).add(part.exact).value();
  without_noise = RunningHash{}.add(without_noise).add(part.without_noise).value();
}

void NoiseFilter::learn(const StrandItem& item) {
  if (item.call == nullptr) {
    numbers_.insert(raw(item.strand.tid));
    if (const auto* map = std::get_if<item::MapMemory>(&item.item)) {
      const std::uint64_t growth =
          map->grows_down ? std::min(kUsualStack, map->range.start.value()) : 0;
      learn_memory({map->range.start - growth, map->range.size + growth});
    }
    if (const auto* remap = std::get_if<item::RemapMemory>(&item.item)) learn_memory(remap->to);
    return;
  }
  const Call& call = item.call->head.call;
  const std::int64_t result = item.call->outcome.result;
  if (is_error(result) || numbers_.size() + words_.size() >= kMostLearnt) return;
  switch (call.number) {
    case SYS_getpgid:
    case SYS_getpgrp:
    case SYS_getppid:
    case SYS_getsid:
    case SYS_gettid:
    case SYS_time:
      has_read_clock_ |= call.number == SYS_time;
      numbers_.insert(result);
      break;
    case SYS_clock_gettime:
    case SYS_gettimeofday:
      learn_clock(*item.call);
      break;
    default:
      if (creates_temporary(call)) learn_temporary_name(*item.call);
  }
}

void NoiseFilter::learn_memory(Range range) {
  std::uint64_t start = range.start.value(), end = range.end().value();
  auto next = mapped_.upper_bound(start);
  if (next != mapped_.begin() && std::prev(next)->second >= start) --next;
  for (; next != mapped_.end() && next->first <= end; next = mapped_.erase(next)) {
    start = std::min(start, next->first);
    end = std::max(end, next->second);
  }
  mapped_[start] = end;
}

bool NoiseFilter::is_mapped(std::uint64_t value) const {
  const auto next = mapped_.upper_bound(value);
  return next != mapped_.begin() && value <= std::prev(next)->second;
}

bool NoiseFilter::is_address(std::uint64_t value) const {
  return value > UINT32_MAX && is_mapped(value);
}

void NoiseFilter::learn_clock(const DecodedCall& call) {
  has_read_clock_ = true;
  std::array<std::uint64_t, 2> time{};
  if (call.writes.empty() || call.writes.front().range.size != sizeof time) return;
  std::memcpy(time.data(), call.writes.front().bytes, sizeof time);
  const auto [seconds, fraction] = time;
  const std::uint64_t nanoseconds =
      fraction * (call.head.call.number == SYS_gettimeofday ? 1000 : 1);
  const std::uint64_t whole = seconds * 1'000'000'000 + nanoseconds;
  // A small number is too likely to mean something else.
  constexpr std::uint64_t kLeast = 100;
  for (const std::uint64_t number :
       {seconds, nanoseconds, nanoseconds / 1000, whole, whole / 1000, whole / 1'000'000}) {
    if (number >= kLeast) numbers_.insert(number);
  }
}

void NoiseFilter::learn_temporary_name(const DecodedCall& call) {
  const auto path = std::ranges::find(call.inputs, PieceKind::kText, &Piece::kind);
  if (path == call.inputs.end()) return;
  const std::string_view text = text_in({path->bytes, path->range.size});
  std::string_view last_long_word;
  for_each_word(text.substr(text.rfind('/') + 1), [&](std::string_view, std::string_view word) {
    if (word.size() >= kRandomLetters) last_long_word = word;
  });
  if (!last_long_word.empty()) words_.emplace(last_long_word);
}

bool NoiseFilter::is_noisy_number(std::string_view word) const {
  if (word.starts_with("0x")) return is_mapped(number_in(word.substr(2), 16).value_or(0));
  if (is_address(number_in(word, 16).value_or(0))) return true;
  const auto last_digits = std::find_if_not(word.rbegin(), word.rend(), is_digit).base();
  const std::optional<std::uint64_t> number = number_in({last_digits, word.end()}, 10);
  return number && (is_address(*number) || numbers_.contains(*number));
}

Likeness NoiseFilter::likeness_of(ByteView text) const {
  std::string quiet;
  quiet.reserve(text.size());
  const std::string timeless =
      has_read_clock_ ? without_times_of_day(text_in(text)) : std::string{text_in(text)};
  for_each_word(timeless, [&](std::string_view before, std::string_view word) {
    const bool is_fraction = before == "." && quiet.ends_with('?') && number_in(word, 10);
    if (is_fraction) return;
    quiet += before;
    if (word.size() >= kRandomLetters && words_.contains(word)) word = "?";
    while (!word.empty()) {
      const std::string_view part = word.substr(0, std::max<std::size_t>(word.find('_'), 1));
      quiet += is_noisy_number(part) ? "?" : part;
      word.remove_prefix(part.size());
    }
  });
  return {RunningHash{}.add(text).value(), RunningHash{}.add(quiet).value()};
}

}  // namespace drec
