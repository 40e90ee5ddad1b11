// What the functions that run a command many times have in common.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "drec/cpu.h"

namespace drec {

/// One of `count` equal parts of the work, counted from 1.
struct Shard {
  std::uint32_t number = 1;
  std::uint32_t count = 1;

  bool operator==(const Shard&) const = default;
};

struct CampaignProgress {
  std::uint64_t done = 0;
  std::uint64_t total = 0;  ///< 0 if it is not known.
  std::uint64_t found = 0;
};

struct CampaignOptions {
  /// For logs and results. If empty, ./drec-KIND.N with the first free N.
  std::filesystem::path folder{};
  /// How many runs at a time. If 0, one for each core.
  unsigned jobs = 0;
  Shard shard{};
  /// For each run. If absent, each kind of campaign has its own default.
  std::optional<std::chrono::nanoseconds> timeout{};
  /// As in RecordOptions.
  std::optional<std::vector<std::string>> environment{};
  CpuLevel cpu = CpuLevel::kNative;
  bool may_handle_sigsegv = false;
  /// Ends the runs that are under way. The result then holds the work that was finished.
  std::stop_token stop{};

  // Callbacks run on drec's threads, one at a time, and must not throw.
  std::function<void(const CampaignProgress&)> on_progress{};
  std::function<void(const std::string& warning)> on_warning{};
};

}  // namespace drec
