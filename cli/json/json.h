// Results as JSON: each is one line of ASCII. Bytes that are not UTF-8 become U+FFFD.
#pragma once

#include <filesystem>
#include <string>

#include "drec/diff.h"
#include "drec/doctor.h"
#include "drec/hash.h"
#include "drec/log.h"
#include "drec/replay.h"
#include "drec/report.h"
#include "drec/result.h"

namespace drec::cli {

std::string json_line(const Error& error);
std::string json_line(const std::filesystem::path& log, const LogInfo& info);
std::string json_line(const std::filesystem::path& log, const Replay& replayed);
std::string json_line(const std::filesystem::path& log, const Report& report);
std::string json_line(const Diff& compared);
std::string json_line(const HashResult& audit);
std::string json_line(const Checkup& checkup);
void append_json_line(std::string& lines, const Event& event);

}  // namespace drec::cli
