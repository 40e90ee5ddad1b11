#include "tests/logformat/sample_logs.h"

#include <fcntl.h>

#include <chrono>
#include <cstring>
#include <random>

#include "base/error.h"
#include "logformat/packed_record.h"

namespace drec::test {

std::unique_ptr<LogWriter> start_log(const std::filesystem::path& path,
                                     LogWriter::Options options) {
  Descriptor file = must(Descriptor::open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600));
  return must(LogWriter::create(std::move(file), kHeader, std::move(options)));
}

ContentId embed(LogWriter& writer, const std::filesystem::path& file) {
  return writer.embed(must(Descriptor::open(file, O_RDONLY)), file);
}

Result<WholeLog> read_log(const std::filesystem::path& path) {
  const std::unique_ptr<LogReader> reader = DREC_TRY(LogReader::open(path));
  WholeLog log;
  while (std::optional<StreamItem> next = DREC_TRY(reader->next())) {
    if (const auto* open = std::get_if<item::OpenFile>(&next->item)) {
      const Descriptor copy = DREC_TRY(Descriptor::create_in_memory("copy"));
      if (!DREC_TRY(reader->extract(open->content, copy))) break;
      std::string& text = log.files.emplace_back(DREC_TRY(copy.size()), '\0');
      DREC_TRY(copy.read_at(0, {reinterpret_cast<std::uint8_t*>(text.data()), text.size()}));
    }
    log.items.push_back(std::move(*next));
  }
  log.ending = reader->ending();
  log.truncation = DREC_TRY(reader->truncation());
  return log;
}

Bytes noise(std::size_t size, std::uint64_t seed) {
  std::mt19937_64 random{seed};
  Bytes bytes(size);
  for (std::size_t offset = 0; offset < size; offset += sizeof(std::uint64_t)) {
    const std::uint64_t word = random();
    std::memcpy(&bytes[offset], &word, std::min(sizeof word, size - offset));
  }
  return bytes;
}

std::string noise_text(std::size_t size, std::uint64_t seed) {
  return {reinterpret_cast<const char*>(noise(size, seed).data()), size};
}

Item marked_event(std::uint64_t mark, std::size_t size) {
  return item::Calls{1, false, mark, noise(size, mark)};
}

Item calls_without_data(const std::vector<std::pair<Call, std::int64_t>>& calls) {
  Bytes records(100 * calls.size());
  std::uint8_t* end = records.data();
  for (const auto& [call, result] : calls) {
    end = packed::put_end(packed::put_outcome(packed::put_head(end, {call, 1}), {0, result}));
  }
  records.resize(end - records.data());
  return item::Calls{static_cast<std::uint32_t>(calls.size()), true, 0, records};
}

std::vector<Event> events_of(const std::filesystem::path& log, const EventFilter& filter) {
  std::vector<Event> events;
  const auto keep = [&](const Event& event) {
    events.push_back(event);
    return true;
  };
  CHECK(must(read_events(log, filter, keep)).truncation.empty());
  return events;
}

bool eventually(const std::function<bool()>& condition) {
  for (int attempt = 0; attempt < 3000; ++attempt) {
    if (condition()) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds{10});
  }
  return false;
}

}  // namespace drec::test
