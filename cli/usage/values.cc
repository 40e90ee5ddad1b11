#include "cli/usage/values.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <limits>
#include <map>
#include <optional>
#include <span>
#include <string>

namespace drec::cli {
namespace {

struct Unit {
  std::string_view suffix;
  std::uint64_t factor;
};

constexpr std::uint64_t kSecond = 1'000'000'000;
constexpr std::uint64_t kHour = 3600 * kSecond;
// Far enough below the end of std::chrono::nanoseconds to be added to any clock.
constexpr std::uint64_t kMaxDuration = kHour * 24 * 365 * 100;
constexpr Unit kDurationUnits[] = {
    {"", kSecond}, {"ms", kSecond / 1000}, {"s", kSecond}, {"m", 60 * kSecond}, {"h", kHour}};

constexpr std::uint64_t kMaxSize = std::numeric_limits<std::int64_t>::max();
constexpr Unit kSizeUnits[] = {
    {"", 1},
    {"b", 1},  //
    {"k", 1ULL << 10},
    {"kib", 1ULL << 10},
    {"kb", 1'000},  //
    {"m", 1ULL << 20},
    {"mib", 1ULL << 20},
    {"mb", 1'000'000},  //
    {"g", 1ULL << 30},
    {"gib", 1ULL << 30},
    {"gb", 1'000'000'000},  //
    {"t", 1ULL << 40},
    {"tib", 1ULL << 40},
    {"tb", 1'000'000'000'000},  //
};

template <typename Integer>
std::optional<Integer> parse_integer(std::string_view text) {
  Integer value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

// A decimal number times its unit, rounded down, if that is at most `max`.
std::optional<std::uint64_t> parse_quantity(std::string_view text, std::span<const Unit> units,
                                            std::uint64_t max) {
  std::string digits{text.substr(0, text.find_first_not_of("0123456789."))};
  const auto unit = std::ranges::find(units, text.substr(digits.size()), &Unit::suffix);
  if (unit == units.end()) return std::nullopt;

  std::size_t decimals = 0;
  if (const std::size_t point = digits.find('.'); point != std::string::npos) {
    digits.erase(point, 1);
    decimals = digits.size() - point;
  }
  const std::optional<std::uint64_t> number = parse_integer<std::uint64_t>(digits);
  if (!number) return std::nullopt;

  __uint128_t value = static_cast<__uint128_t>(*number) * unit->factor;
  for (; decimals > 0; --decimals) value /= 10;
  if (value > max) return std::nullopt;
  return static_cast<std::uint64_t>(value);
}

std::vector<std::string_view> split_at_commas(std::string_view text) {
  std::vector<std::string_view> parts;
  for (std::size_t start = 0; start <= text.size(); start += parts.back().size() + 1) {
    parts.push_back(text.substr(start, text.find(',', start) - start));
  }
  return parts;
}

}  // namespace

Result<std::chrono::nanoseconds> parse_duration(std::string_view text) {
  const auto count = parse_quantity(text, kDurationUnits, kMaxDuration);
  if (!count || *count == 0)
    return bad_value(text, "a duration such as 500ms, 30s or 2m (above 0, to 100 years)");
  return std::chrono::nanoseconds{*count};
}

Result<std::optional<std::chrono::nanoseconds>> parse_patience(std::string_view text) {
  if (text == "forever") return {std::nullopt};
  const auto count = parse_quantity(text, kDurationUnits, kMaxDuration);
  if (!count) return bad_value(text, "forever, or a duration such as 0, 500ms, 30s or 2m");
  return std::optional{std::chrono::nanoseconds{*count}};
}

Result<std::uint64_t> parse_size(std::string_view text) {
  std::string lower{text};
  for (char& letter : lower) {
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  }
  const auto size = parse_quantity(lower, kSizeUnits, kMaxSize);
  if (!size || *size == 0)
    return bad_value(text, "a size such as 64M or 2GiB (above 0, below 8 EiB)");
  return *size;
}

Result<std::uint64_t> parse_event_number(std::string_view text) {
  const auto number = parse_integer<std::uint64_t>(text);
  if (!number || *number == 0) return bad_value(text, "an event number (they count from 1)");
  return *number;
}

Result<std::uint64_t> parse_count(std::string_view text) {
  const auto count = parse_integer<std::uint64_t>(text);
  if (!count || *count == 0) return bad_value(text, "a whole number above 0");
  return *count;
}

Result<unsigned> parse_jobs(std::string_view text) {
  const auto jobs = parse_integer<unsigned>(text);
  if (!jobs || *jobs == 0) return bad_value(text, "a number of jobs above 0");
  return *jobs;
}

Result<Shard> parse_shard(std::string_view text) {
  const std::size_t slash = text.find('/');
  const auto number = parse_integer<std::uint32_t>(text.substr(0, slash));
  const auto count = parse_integer<std::uint32_t>(text.substr(slash + 1));
  if (slash == std::string_view::npos || !number || !count || *number == 0 || *number > *count) {
    return bad_value(text,
                     "a shard such as 2/3, where the first number counts from 1 to the second");
  }
  return Shard{*number, *count};
}

Result<std::uint64_t> parse_seed(std::string_view text) {
  const auto seed = parse_integer<std::uint64_t>(text);
  if (!seed) return bad_value(text, "a whole number from 0 to 2^64 - 1");
  return *seed;
}

Result<CpuLevel> parse_cpu_level(std::string_view text) {
  if (text == "native") return CpuLevel::kNative;
  if (text == "x86-64-v2") return CpuLevel::kX86V2;
  if (text == "x86-64-v3") return CpuLevel::kX86V3;
  return bad_value(text, "native, x86-64-v2 or x86-64-v3");
}

Result<Faults> parse_faults(std::string_view text) {
  Faults faults;
  const std::map<std::string_view, bool*> kinds{{"eintr", &faults.eintr},
                                                {"short-io", &faults.short_io},
                                                {"errors", &faults.errors},
                                                {"alloc", &faults.alloc}};
  for (const std::string_view name : split_at_commas(text)) {
    const auto kind = kinds.find(name);
    if (kind == kinds.end()) {
      return bad_value(name, std::string{"a kind of fault; choose from "} + kFaultNames);
    }
    *kind->second = true;
  }
  return faults;
}

Result<unsigned> parse_depth(std::string_view text) {
  const auto depth = parse_integer<unsigned>(text);
  if (!depth || *depth == 0) return bad_value(text, "a number of faults above 0");
  return *depth;
}

Result<std::vector<int>> parse_exit_statuses(std::string_view text) {
  std::vector<int> statuses;
  for (const std::string_view part : split_at_commas(text)) {
    const auto status = parse_integer<std::uint8_t>(part);
    if (!status) return bad_value(part, "an exit status from 0 to 255");
    statuses.push_back(*status);
  }
  return statuses;
}

Result<int> parse_pid(std::string_view text) {
  const auto pid = parse_integer<int>(text);
  if (!pid || *pid <= 0) return bad_value(text, "a process id");
  return *pid;
}

Result<std::uint16_t> parse_port(std::string_view text) {
  const auto port = parse_integer<std::uint16_t>(text);
  if (!port) return bad_value(text, "a port from 0 to 65535");
  return *port;
}

Result<std::filesystem::path> parse_path(std::string_view text) {
  if (text.empty()) return bad_value(text, "the name of a file");
  return std::filesystem::path{text};
}

Error bad_value(std::string_view text, std::string_view expected) {
  return {ErrorKind::kInvalidArgument, fmt::format("'{}' is not {}", text, expected)};
}

}  // namespace drec::cli
