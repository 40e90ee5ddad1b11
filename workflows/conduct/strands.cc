#include "workflows/conduct/strands.h"

#include <map>

#include "base/error.h"
#include "logformat/chunk.h"
#include "logformat/log_reader.h"

namespace drec {
namespace {

using Birth = Strand::Birth;

class StrandReader {
 public:
  explicit StrandReader(const std::function<void(const StrandItem&)>& visit) : visit_(visit) {}

  Result<> take(const StreamItem& next) {
    Stream& stream = streams_[next.stream];
    event_ = next.first_event - 1;
    std::visit([&](const auto& item) { follow(next.stream, stream, item); }, next.item);
    if (const auto* calls = std::get_if<item::Calls>(&next.item)) {
      RecordReader records{calls->records.data(), calls->records.data() + calls->records.size()};
      for (std::uint32_t left = calls->count; left > 0; --left) {
        if (!decode_call(records, call_)) {
          return logformat::invalid_log(fmt::format("event {} is malformed", event_ + 1));
        }
        for (const Piece& input : call_.inputs) {
          if (is_slot(input.kind)) follow(next.stream, stream, execution_hash_in(input));
        }
        offer(stream, next.item, &call_, 1);
      }
    } else {
      offer(stream, next.item, nullptr, count_events(next.item));
    }
    return {};
  }

  std::vector<Strand> strands;

 private:
  struct Stream {
    std::optional<std::size_t> current;  // Until its first task starts, the one that began it.
    std::uint64_t began_after = 0;
    std::map<RecordedTid, std::size_t> by_tid;
    std::uint64_t events = 0;
  };

  void offer(Stream& stream, const Item& item, const DecodedCall* call, std::uint64_t events) {
    event_ += events;
    stream.events += events;
    if (stream.by_tid.empty()) return;
    visit_({*stream.current, strands[*stream.current], item, call, event_, stream.events});
  }

  void add(Stream& stream, Strand strand) {
    const std::size_t index = strands.size();
    const bool is_first = stream.by_tid.empty();
    strand.parent = stream.current;
    strand.born_after = is_first ? stream.began_after : event_;
    if (strand.parent) {
      strands[*strand.parent].offspring.push_back(index);
      if (strand.birth != Birth::kExec) strand.program = strands[*strand.parent].program;
    }
    if (is_first) stream.current = index;
    stream.by_tid[strand.tid] = index;
    strands.push_back(std::move(strand));
  }

  void begin(StreamId id, const Stream& origin) {
    Stream& begun = streams_[id];
    if (!begun.by_tid.empty()) return;
    begun.current = origin.current;
    begun.began_after = event_;
  }

  static bool pass_turn(Stream& stream, RecordedTid tid) {
    const auto found = stream.by_tid.find(tid);
    if (found != stream.by_tid.end()) stream.current = found->second;
    return found != stream.by_tid.end();
  }

  void follow(StreamId id, Stream& stream, const item::StartProgram& start) {
    add(stream, {.stream = id, .pid = start.pid, .tid = start.tid, .program = start.path});
  }
  void follow(StreamId id, Stream& stream, const item::StartTask& start) {
    const Birth birth = start.tid == start.pid ? Birth::kProcess : Birth::kThread;
    add(stream, {.birth = birth, .stream = id, .pid = start.pid, .tid = start.tid});
  }
  void follow(StreamId, Stream& stream, const item::Fork& fork) { begin(fork.copy, stream); }
  void follow(StreamId, Stream& stream, const item::LeaveByExec& leave) {
    begin(leave.next, stream);
  }
  static void follow(StreamId, Stream& stream, const item::Switch& turn) {
    pass_turn(stream, turn.tid);
  }
  void follow(StreamId, Stream& stream, const item::Exit& exit) {
    if (pass_turn(stream, exit.pid)) strands[*stream.current].exit = exit;
  }
  void follow(StreamId, Stream& stream, const item::ExecutionHash& hash) {
    if (stream.by_tid.empty()) return;
    Strand& strand = strands[*stream.current];
    strand.slots[raw(hash.kind)] = hash.slot;
    strand.slots_address = hash.address - raw(hash.kind) * sizeof(HashSlot);
  }
  void follow(StreamId, Stream& stream, const item::Signal& signal) {
    if (stream.by_tid.empty() || signal.origin != item::Signal::Origin::kFault) return;
    strands[*stream.current].last_fault = {stream.events + 1};
  }
  static void follow(StreamId, Stream&, const auto&) {}

  const std::function<void(const StrandItem&)>& visit_;
  std::map<StreamId, Stream> streams_;
  std::uint64_t event_ = 0;
  DecodedCall call_;
};

}  // namespace

Result<Strands> read_strands(const std::filesystem::path& log,
                             const std::function<void(const StrandItem&)>& visit) {
  const std::unique_ptr<LogReader> reader = DREC_TRY(LogReader::open(log));
  StrandReader strands{visit};
  while (const std::optional<StreamItem> next = DREC_TRY(reader->next()))
    DREC_TRY(strands.take(*next));
  return Strands{std::move(strands.strands), DREC_TRY(reader->truncation())};
}

}  // namespace drec
