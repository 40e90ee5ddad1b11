// The values that options take. Each parser refuses anything it does not fully understand.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string_view>
#include <vector>

#include "drec/campaign.h"
#include "drec/record.h"
#include "drec/result.h"

namespace drec::cli {

inline constexpr const char* kFaultNames = "eintr,short-io,errors,alloc";

// "500ms", "30s", "2m", "1.5h" or plain seconds. More than zero, and at most a hundred years.
Result<std::chrono::nanoseconds> parse_duration(std::string_view text);

// A duration, which may also be zero, or nothing for "forever".
Result<std::optional<std::chrono::nanoseconds>> parse_patience(std::string_view text);

// Plain bytes, or as in coreutils: "64M" and "64MiB" count in 1024s, "64MB" in 1000s.
Result<std::uint64_t> parse_size(std::string_view text);

Result<std::uint64_t> parse_event_number(std::string_view text);
Result<std::uint64_t> parse_count(std::string_view text);
Result<unsigned> parse_jobs(std::string_view text);
Result<Shard> parse_shard(std::string_view text);  // "2/3"
Result<std::uint64_t> parse_seed(std::string_view text);
Result<Faults> parse_faults(std::string_view text);  // "eintr,alloc"
Result<CpuLevel> parse_cpu_level(std::string_view text);
Result<unsigned> parse_depth(std::string_view text);
Result<std::vector<int>> parse_exit_statuses(std::string_view text);  // "1,2"
Result<int> parse_pid(std::string_view text);
Result<std::uint16_t> parse_port(std::string_view text);
Result<std::filesystem::path> parse_path(std::string_view text);

// "'<text>' is not <expected>".
Error bad_value(std::string_view text, std::string_view expected);

}  // namespace drec::cli
