#include "base/error.h"
#include "base/text.h"
#include "drec/log.h"
#include "logformat/chunk.h"
#include "logformat/describe_event.h"
#include "logformat/event_origins.h"
#include "logformat/log_reader.h"
#include "syscalls/describe.h"

namespace drec {
namespace {

// Hands the events of one item to the visitor. Each call returns whether that wants more.
class EventLister {
 public:
  EventLister(const EventFilter& filter, const std::function<bool(const Event&)>& visit,
              Event first)
      : filter_(filter), visit_(visit), event_(std::move(first)) {}

  Result<bool> operator()(const item::Calls& calls) {
    const std::uint8_t* end = calls.records.data() + calls.records.size();
    RecordReader records{calls.records.data(), end};
    DecodedCall call;
    event_.injected = calls.injected;
    for (std::uint32_t left = calls.count; left > 0;
         --left, ++event_.number, event_.position.reset()) {
      if (event_.number > filter_.to) return false;
      if (!decode_call(records, call) || (left == 1 && records.position() != end)) {
        return logformat::invalid_log(fmt::format("event {} is malformed", event_.number));
      }
      if (event_.number < filter_.from) continue;
      const Call& made = call.head.call;
      if (!offer(EventKind::kSyscall, call_name(made.number), describe(call),
                 has_result(made) ? std::optional{call.outcome.result} : std::nullopt)) {
        return false;
      }
    }
    return true;
  }

  Result<bool> operator()(const item::Instruction& instruction) {
    return offer(EventKind::kInstruction, instruction_name(instruction.kind),
                 describe(instruction));
  }

  Result<bool> operator()(const item::Signal& signal) {
    return offer(EventKind::kSignal, signal_name(signal.number), describe(signal));
  }

  Result<bool> operator()(const item::Exit& exit) {
    return offer(EventKind::kExit, "exit", describe(exit), ending_of(exit).exit_status());
  }

  Result<bool> operator()(const item::Switch& turn) {
    return offer(EventKind::kSwitch, "switch", describe(turn));
  }

  Result<bool> operator()(const item::FailedAllocation& failed) {
    event_.injected = true;
    const std::string name = printable(failed.function);
    return offer(EventKind::kAllocation, name,
                 fmt::format("{}({} bytes) = out of memory", name, failed.size), -ENOMEM);
  }

  Result<bool> operator()(const auto& /*consequence*/) { return true; }

 private:
  bool offer(EventKind kind, std::string name, std::string text,
             std::optional<std::int64_t> result = {}) {
    event_.kind = kind;
    event_.name = std::move(name);
    event_.text = std::move(text);
    if (event_.position && kind != EventKind::kAllocation) {
      event_.text += fmt::format(" at position {:#x}", *event_.position);
    }
    if (event_.injected) event_.text += " (injected)";
    event_.result = result;
    return visit_(event_);
  }

  const EventFilter& filter_;
  const std::function<bool(const Event&)>& visit_;
  Event event_;
};

}  // namespace

Result<EventsRead> read_events(const std::filesystem::path& log, const EventFilter& filter,
                               const std::function<bool(const Event&)>& visit) {
  const std::unique_ptr<LogReader> reader = DREC_TRY(LogReader::open(log));
  logformat::EventOrigins origins;
  while (const std::optional<StreamItem> next = DREC_TRY(reader->next())) {
    if (next->first_event > filter.to) return EventsRead{};
    const std::optional<logformat::EventOrigin> origin = origins.follow(next->stream, next->item);
    if (!origin || next->first_event + count_events(next->item) <= filter.from) continue;
    if (filter.pid && *filter.pid != raw(origin->pid)) continue;

    Event first;
    first.number = next->first_event;
    first.pid = raw(origin->pid);
    first.tid = raw(origin->tid);
    if (origin->position) first.position = origin->position->value();
    const bool wants_more =
        DREC_TRY(std::visit(EventLister{filter, visit, std::move(first)}, next->item));
    if (!wants_more) return EventsRead{};
  }
  return EventsRead{DREC_TRY(reader->truncation())};
}

}  // namespace drec
