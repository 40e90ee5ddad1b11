#include "workflows/report/last_events.h"

#include <algorithm>
#include <deque>

#include "base/error.h"
#include "logformat/event_origins.h"
#include "logformat/log_reader.h"

namespace drec::reporting {
namespace {

constexpr std::uint64_t kEventsShown = 10;

Result<std::deque<std::uint64_t>> find_numbers(const std::filesystem::path& log, StreamId stream,
                                               RecordedTid pid, std::uint64_t events_left) {
  const std::unique_ptr<LogReader> reader = DREC_TRY(LogReader::open(log));
  logformat::EventOrigins origins;
  std::deque<std::uint64_t> numbers;
  while (events_left > 0) {
    const std::optional<StreamItem> next = DREC_TRY(reader->next());
    if (!next) break;
    if (next->stream != stream) continue;
    const std::optional<logformat::EventOrigin> origin = origins.follow(stream, next->item);
    const std::uint64_t count = std::min(count_events(next->item), events_left);
    events_left -= count;
    if (!origin || origin->pid != pid) continue;
    for (std::uint64_t i = count - std::min(count, kEventsShown); i < count; ++i) {
      numbers.push_back(next->first_event + i);
      if (numbers.size() > kEventsShown) numbers.pop_front();
    }
  }
  return numbers;
}

}  // namespace

Result<std::vector<Event>> read_last_events(const std::filesystem::path& log,
                                            const ProcessHistory& process, std::uint64_t event) {
  std::vector<Event> events;
  if (!process.end) return events;
  const std::deque<std::uint64_t> numbers =
      DREC_TRY(find_numbers(log, process.end->stream, RecordedTid{process.info.pid}, event));
  if (numbers.empty()) return events;
  DREC_TRY(read_events(log, {numbers.front(), numbers.back(), process.info.pid},
                       [&](const Event& found) {
                         if (std::ranges::binary_search(numbers, found.number))
                           events.push_back(found);
                         return true;
                       }));
  return events;
}

}  // namespace drec::reporting
