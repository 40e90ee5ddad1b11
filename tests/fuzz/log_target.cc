// Reads a log in each of the ways that info, dump and a replay do, and compares what they see.
#include <fmt/core.h>

#include <map>

#include "base/error.h"
#include "drec/log.h"
#include "logformat/log_reader.h"
#include "logformat/message_decoder.h"
#include "logformat/message_encoder.h"
#include "tests/fuzz/targets.h"

namespace drec::fuzz {
namespace {

using ItemsByStream = std::map<StreamId, std::vector<Item>>;

template <typename T>
bool is_accepted(const Result<T>& result) {
  if (result) return true;
  require(result.error().kind == ErrorKind::kBadLog, "a refusal blames the log");
  require(is_printable(result.error().message), "a refusal is plain text");
  return false;
}

void check_info(const LogInfo& info) {
  require(is_printable(info.truncation), "the cause of a truncation is plain text");
  require(info.fast_path_events <= info.events, "events on the fast path are events");
  for (std::size_t index = 0; index < info.process_tree.size(); ++index) {
    const ProcessInfo& process = info.process_tree[index];
    require(!process.parent || *process.parent < index, "a parent comes before its child");
    require(process.threads > 0, "a process has a thread");
  }
}

Result<std::uint64_t> dump(const std::string& path, const EventFilter& filter) {
  std::uint64_t next = filter.from;
  DREC_TRY(read_events(path, filter, [&](const Event& event) {
    require(event.number == next++ && event.number <= filter.to, "events are numbered in order");
    require(is_printable(event.name) && is_printable(event.text), "an event is plain text");
    return true;
  }));
  return next - filter.from;
}

void check_encoding(const std::vector<Item>& items) {
  logformat::MessageEncoder encoder;
  for (const Item& item : items) {
    const auto again = logformat::decode_items(encoder.encode(std::array{&item}));
    require(again && again->size() == 1 && again->front() == item,
            "what can be read can be written");
  }
}

// As far as it gets.
ItemsByStream merge(LogReader& reader) {
  ItemsByStream streams;
  for (;;) {
    Result<std::optional<StreamItem>> next = reader.next();
    if (!is_accepted(next) || !*next) return streams;
    if (const auto* after = std::get_if<item::After>(&(*next)->item); after && after->items > 0) {
      require(streams.at(after->stream).size() >= after->items, "an After comes after its target");
    }
    streams[(*next)->stream].push_back(std::move((*next)->item));
  }
}

Result<> unpack(LogReader& reader, ContentId content) {
  const Descriptor copy = *Descriptor::create_in_memory("copy");
  if (!DREC_TRY(reader.extract(content, copy))) return {};
  require(DREC_TRY(reader.fingerprint(content)).has_value(), "a whole file has a fingerprint");
  return {};
}

Result<> follow_as_replay(LogReader& reader, StreamId stream, const std::vector<Item>& merged) {
  const std::unique_ptr<StreamCursor> cursor = reader.read_stream(stream);
  for (const Item& expected : merged) {
    const Result<std::optional<Item>> item = cursor->next();
    require(item && *item == expected, "a stream holds the same items by itself as in the merge");
    if (const auto* open = std::get_if<item::OpenFile>(&expected)) {
      DREC_TRY(unpack(reader, open->content));
    }
  }
  while (DREC_TRY(cursor->next())) continue;
  DREC_TRY(reader.read_stream(stream)->read_chunk(1));
  return {};
}

void read_items(LogReader& reader) {
  for (const auto& [stream, items] : merge(reader)) {
    check_encoding(items);
    is_accepted(follow_as_replay(reader, stream, items));
  }
  for (const auto& [content, size] : reader.content_sizes()) is_accepted(unpack(reader, content));
  is_accepted(reader.truncation());
}

}  // namespace

bool try_log(ByteView input) {
  const Descriptor file = *Descriptor::create_in_memory("log");
  require(static_cast<bool>(file.write_at(0, input)), "the input fits into memory");
  const std::string path = fmt::format("/proc/self/fd/{}", file.get());

  const Result<std::unique_ptr<LogReader>> reader = LogReader::open(path);
  if (!is_accepted(reader)) return false;
  read_items(**reader);

  const Result<LogInfo> info = read_info(path);
  const EventFilter filter = input.size() % 4 == 0 ? EventFilter{3, 5} : EventFilter{};
  const Result<std::uint64_t> dumped = dump(path, filter);
  if (!is_accepted(dumped) || !is_accepted(info)) return false;
  check_info(*info);
  const std::uint64_t last = std::min(info->events, filter.to);
  require(*dumped == last - std::min(last, filter.from - 1), "info and dump count alike");
  require(!info->truncation.empty() || info->events == (*reader)->total_events(),
          "a whole log has the events that its index counts");
  return info->events > 0;
}

}  // namespace drec::fuzz
