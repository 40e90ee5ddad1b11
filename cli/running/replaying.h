// What the commands that run a replay have in common.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "cli/printing/console.h"
#include "drec/replay.h"
#include "drec/result.h"

namespace drec::cli {

// Replays the log, shows progress as `activity` ("verifying"), and reports any verdict but
// "faithful" on the console.
Result<Replay> replay_and_report(const std::filesystem::path& log, const ReplayOptions& options,
                                 std::string_view activity, Console& console);

void report_divergence(const Divergence& divergence, Console& console);

// "812 events; hashes checked: event, memory".
std::string describe_proof(const Replay& replayed);

// For a log that ends before its guest did.
void warn_of_truncation(std::string_view why, Console& console);

}  // namespace drec::cli
