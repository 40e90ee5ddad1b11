// Writing and reading whole logs in tests.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "drec/log.h"
#include "logformat/log_reader.h"
#include "logformat/log_writer.h"
#include "syscalls/call.h"
#include "tests/support/must.h"
#include "tests/support/scratch_folder.h"

namespace drec::test {

inline const LogHeader kHeader{{"prog", std::string{"a\0\xff", 3}, ""}, "/home", "1.2.3", "a CPU"};

std::unique_ptr<LogWriter> start_log(const std::filesystem::path& path,
                                     LogWriter::Options options = {});
ContentId embed(LogWriter& writer, const std::filesystem::path& file);

struct WholeLog {
  std::vector<StreamItem> items;
  std::vector<std::string> files;  // One for each OpenFile.
  std::optional<Ending> ending;
  std::string truncation;
};

// Extracts the file of each OpenFile on the way, as a replay does.
Result<WholeLog> read_log(const std::filesystem::path& path);

// Bytes that do not compress.
Bytes noise(std::size_t size, std::uint64_t seed = 1);
std::string noise_text(std::size_t size, std::uint64_t seed = 1);

// One event, told from others by `mark`.
Item marked_event(std::uint64_t mark, std::size_t size = 8);

// Each call has one argument, and comes with its result.
Item calls_without_data(const std::vector<std::pair<Call, std::int64_t>>& calls);

// Of a log that must be whole.
std::vector<Event> events_of(const std::filesystem::path& log, const EventFilter& filter = {});

// Without a timed assertion: only a condition that never comes true fails.
bool eventually(const std::function<bool()>& condition);

inline bool contains(const std::string& text, std::string_view part) {
  return text.find(part) != std::string::npos;
}

}  // namespace drec::test
