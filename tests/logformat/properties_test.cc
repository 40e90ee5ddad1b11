// Everything that needs RapidCheck, which is slow to compile.
#include <rapidcheck.h>

#include <algorithm>
#include <cstring>

#include "logformat/chunk.h"
#include "logformat/decoded_call.h"
#include "logformat/describe_event.h"
#include "logformat/event_origins.h"
#include "logformat/message_decoder.h"
#include "logformat/message_encoder.h"
#include "logformat/process_tree.h"
#include "tests/logformat/sample_logs.h"

namespace drec::test {
namespace {

std::uint64_t any_word() { return *rc::gen::resize(100, rc::gen::arbitrary<std::uint64_t>()); }
std::uint64_t below(std::uint64_t limit) {
  return *rc::gen::resize(100, rc::gen::inRange<std::uint64_t>(0, limit));
}
std::uint32_t any_half() { return static_cast<std::uint32_t>(any_word()); }
std::int32_t any_int() { return static_cast<std::int32_t>(any_word()); }
std::int32_t any_signal() { return static_cast<std::int32_t>(1 + below(64)); }
bool any_flag() { return below(2) == 1; }
RecordedTid any_tid() { return RecordedTid{any_int()}; }
StreamId any_stream() { return StreamId{any_half() % logformat::kMaxSubjects}; }
std::uint64_t any_size() { return any_word() >> 2; }
GuestAddress any_address() { return GuestAddress{any_word() >> 1}; }
Range any_range() { return {any_address(), any_size()}; }
Bytes any_bytes() { return noise(below(40), any_word()); }
std::string any_text() { return noise_text(1 + below(20), any_word()); }

item::SetRegisters any_registers() {
  item::SetRegisters set;
  std::memcpy(&set.general, noise(sizeof set.general, any_word()).data(), sizeof set.general);
  set.general.orig_rax = 0;
  if (any_flag()) set.extended = {any_half(), {{0, any_bytes()}, {63, any_bytes()}}};
  return set;
}

item::Position any_position() {
  const GuestAddress page = any_address();
  return {any_registers().general,
          {any_half(), {{2, any_bytes()}}},
          any_word(),
          any_word(),
          any_word(),
          noise(below(33), any_word()),
          {{any_address(), any_word()}},
          {{page, any_half()}, {page + any_size(), any_half()}}};
}

// Of every kind but After. An OpenFile names content 0.
Item any_item() {
  static_assert(std::variant_size_v<Item> == 33, "add the new kind here");
  const FileId file{any_half()};
  switch (below(32)) {
    case 0:
      return item::Calls{static_cast<std::uint32_t>(1 + below(9)), any_flag(), any_word(),
                         noise(9 + below(99)), any_flag()};
    case 1:
      return item::Instruction{static_cast<item::Instruction::Kind>(below(4)),
                               any_address(),
                               any_half(),
                               any_half(),
                               any_half(),
                               any_half(),
                               any_half(),
                               any_half(),
                               any_word()};
    case 2:
      return item::Signal{static_cast<item::Signal::Origin>(below(2)), any_signal(), any_int(),
                          any_address(), any_word()};
    case 3:
      return item::Exit{any_tid(), any_flag(), any_signal()};
    case 4:
      return item::StartProgram{
          any_tid(), any_tid(), any_text(), any_flag(), {any_text(), "", any_text()}};
    case 5:
      return item::LeaveByExec{any_tid(), any_stream()};
    case 6:
      return item::MapMemory{any_range(),
                             any_int(),
                             any_flag(),
                             any_flag(),
                             any_flag() ? std::optional{file} : std::nullopt,
                             any_size()};
    case 7:
      return item::UnmapMemory{any_range()};
    case 8:
      return item::ProtectMemory{any_range(), any_int()};
    case 9:
      return item::RemapMemory{any_range(), any_range(), any_flag()};
    case 10:
      return item::DiscardMemory{any_range(), any_flag()};
    case 11:
      return item::WriteMemory{any_address(), any_bytes()};
    case 12:
      return item::CpuidSites{{any_address(), any_address()}};
    case 13:
      return any_registers();
    case 14:
      return item::SetStackLimit{any_word()};
    case 15:
      return item::PinToCore{any_half()};
    case 16:
      return item::OpenFile{file, ContentId{0}, any_text()};
    case 17:
      return item::WriteFile{file, any_size(), any_bytes()};
    case 18:
      return item::ResizeFile{file, any_size()};
    case 19:
      return item::ClearFile{file, any_size(), any_size()};
    case 20:
      return item::CloseFile{file};
    case 21:
      return item::Output{static_cast<Channel>(below(2)), any_bytes()};
    case 22:
      return item::CpuTime{any_word()};
    case 23:
      return any_position();
    case 24:
      return item::Switch{any_tid(), any_tid()};
    case 25:
      return item::EnterCall{noise(1 + below(99), any_word()), any_word()};
    case 26:
      return item::StartTask{any_tid(), any_tid(), any_tid(), any_registers().general};
    case 27:
      return item::EndTask{any_tid()};
    case 28:
      return item::Fork{any_stream()};
    case 29:
      return item::ExecutionHash{
          static_cast<SlotKind>(below(2)), any_address(), {any_word(), any_word()}};
    case 30:
      return item::FailedAllocation{"malloc", any_word()};
    default:
      return item::Digest{any_word(), any_word(), {{any_address(), any_half()}}};
  }
}

constexpr std::uint32_t kStreams = 4;
using Appends = std::vector<std::pair<StreamId, Item>>;

// An After waits only for what was appended before it, as in a recording.
Appends any_appends() {
  Appends appends;
  std::array<std::uint64_t, kStreams> items{};
  for (std::uint64_t left = below(60); left > 0; --left) {
    const auto stream = static_cast<std::uint32_t>(below(kStreams));
    const auto target = static_cast<std::uint32_t>(below(kStreams));
    const Item item =
        below(3) == 0 ? item::After{StreamId{target}, items[target] - below(items[target] / 2 + 1)}
                      : any_item();
    ++items[stream];
    appends.emplace_back(StreamId{stream}, item);
  }
  return appends;
}

// The specification's order, done the slow way.
std::vector<StreamItem> in_fixed_order(std::span<const Appends::value_type> appends) {
  std::array<std::vector<Item>, kStreams> streams;
  for (const auto& [stream, item] : appends) streams[raw(stream)].push_back(item);
  std::array<std::uint64_t, kStreams> given{};
  const auto can_go = [&](const std::vector<Item>& items) {
    if (items.empty()) return false;
    const auto* after = std::get_if<item::After>(&items.front());
    return after == nullptr || given[raw(after->stream)] >= after->items;
  };
  std::vector<StreamItem> order;
  for (std::uint64_t next_event = 1;;) {
    auto* const items = std::ranges::find_if(streams, can_go);
    if (items == streams.end()) return order;
    const auto stream = static_cast<std::uint32_t>(items - streams.begin());
    for (; can_go(*items); items->erase(items->begin())) {
      order.push_back({StreamId{stream}, next_event, items->front()});
      next_event += count_events(items->front());
      ++given[stream];
    }
  }
}

// Embedding a file writes out what came before it, so the log has many batches.
std::string write_log(const ScratchFolder& folder, const Appends& appends) {
  write_file(folder / "file", "mapped");
  const auto writer = start_log(folder / "log");
  for (std::size_t i = 0; i < appends.size(); ++i) {
    if (i % 7 == 0) embed(*writer, folder / "file");
    writer->append(appends[i].first, appends[i].second);
  }
  writer->warn("a warning");
  must(writer->finish({}));
  return read_file(folder / "log");
}

bool begins_with(const std::vector<StreamItem>& all, const std::vector<StreamItem>& prefix) {
  return prefix.size() <= all.size() && std::equal(prefix.begin(), prefix.end(), all.begin());
}

TEST_CASE("items of any kind on several streams come back in the fixed order") {
  const ScratchFolder folder;
  CHECK(rc::check([&] {
    const Appends appends = any_appends();
    write_log(folder, appends);
    const WholeLog log = must(read_log(folder / "log"));
    RC_ASSERT(log.items.size() == appends.size());
    RC_ASSERT(begins_with(in_fixed_order(appends), log.items));
    RC_ASSERT(log.truncation.empty());
  }));
}

TEST_CASE("a flipped bit is noticed, and what is read up to it is right") {
  const ScratchFolder folder;
  CHECK(rc::check([&] {
    const Appends appends = any_appends();
    std::string bytes = write_log(folder, appends);
    char& byte = bytes[any_word() % bytes.size()];
    byte = static_cast<char>(byte ^ (1 << below(8)));
    write_file(folder / "log", bytes);
    const Result<WholeLog> log = read_log(folder / "log");
    if (!log) return RC_ASSERT(log.error().kind == ErrorKind::kBadLog);
    RC_ASSERT(!log->truncation.empty());
    RC_ASSERT(begins_with(in_fixed_order(appends), log->items));
  }));
}

TEST_CASE("a cut is noticed, and leaves the items that were appended first") {
  const ScratchFolder folder;
  CHECK(rc::check([&] {
    const Appends appends = any_appends();
    const std::size_t size = write_log(folder, appends).size();
    std::filesystem::resize_file(folder / "log", any_word() % size);
    const Result<WholeLog> log = read_log(folder / "log");
    if (!log) return RC_ASSERT(log.error().kind == ErrorKind::kBadLog);
    RC_ASSERT(contains(log->truncation, "cut off"));
    RC_ASSERT(log->items.size() <= appends.size());
    RC_ASSERT(begins_with(in_fixed_order(std::span{appends}.first(log->items.size())), log->items));
  }));
}

TEST_CASE("a log never exceeds its size limit, and is closed within it") {
  const ScratchFolder folder;
  CHECK(rc::check([&] {
    Appends appends = any_appends();
    for (auto& [stream, item] : appends) {
      if (std::holds_alternative<item::OpenFile>(item)) item = item::CloseFile{};
    }
    const std::uint64_t limit = 1500 + below(3000);
    const auto writer = start_log(folder / "log", {.max_size = limit});
    for (const auto& [stream, item] : appends) writer->append(stream, item);
    const bool fitted = static_cast<bool>(writer->finish({}));
    RC_ASSERT(std::filesystem::file_size(folder / "log") <= limit);
    const WholeLog log = must(read_log(folder / "log"));
    RC_ASSERT((fitted ? log.truncation.empty() : contains(log.truncation, "aborted")));
    RC_ASSERT(fitted == (log.items.size() == appends.size()));
    RC_ASSERT(begins_with(in_fixed_order(std::span{appends}.first(log.items.size())), log.items));
  }));
}

TEST_CASE("a message with a good checksum and wrong bytes is decoded or refused") {
  CHECK(rc::check([] {
    const std::array items{any_item(), any_item(), any_item()};
    const std::array pointers{&items[0], &items[1], &items[2]};
    logformat::MessageEncoder encoder;
    const ByteView good = encoder.encode(pointers);
    Bytes message{good.begin(), good.end()};
    for (int i = 0; i < 3; ++i)
      message[below(message.size())] = static_cast<std::uint8_t>(any_word());
    const Result<std::vector<Item>> decoded = logformat::decode_items(message);
    if (!decoded) RC_ASSERT(decoded.error().kind == ErrorKind::kBadLog);
  }));
}

// With so few names that they meet in every way, most of them senseless.
Item any_item_about_tasks() {
  const auto tid = [] { return RecordedTid{static_cast<std::int32_t>(below(3))}; };
  const StreamId stream{static_cast<std::uint32_t>(below(kStreams))};
  const std::array<Item, 6> items{item::StartProgram{tid(), tid(), "program"},
                                  item::StartTask{tid(), tid(), tid()},
                                  item::Switch{tid(), tid()},
                                  item::Fork{stream},
                                  item::LeaveByExec{tid(), stream},
                                  item::Exit{tid()}};
  return items[below(items.size())];
}

TEST_CASE("whatever a log says of tasks, each event has an origin and the processes form a tree") {
  CHECK(rc::check([] {
    logformat::ProcessTree tree;
    logformat::EventOrigins origins;
    for (std::uint64_t left = below(40); left > 0; --left) {
      const StreamId stream{static_cast<std::uint32_t>(below(kStreams))};
      const Item item = any_item_about_tasks();
      must(tree.follow(stream, item));
      RC_ASSERT(origins.follow(stream, item).has_value() == (count_events(item) > 0));
    }
    const std::vector<ProcessInfo> processes = std::move(tree).finish();
    for (std::size_t i = 0; i < processes.size(); ++i) {
      RC_ASSERT(processes[i].threads > 0 && (!processes[i].parent || *processes[i].parent < i));
    }
  }));
}

TEST_CASE("a packed record comes back as it was written, and none of its prefixes does") {
  CHECK(rc::check([] {
    RecordHead head{{any_half(), {}}, static_cast<std::uint8_t>(below(7)), any_flag()};
    for (std::size_t i = 0; i < head.argument_count; ++i)
      head.call.args[i] = any_word() >> below(64);
    const RecordOutcome outcome{static_cast<std::uint16_t>(any_word()),
                                static_cast<std::int64_t>(any_word()) >> below(64)};
    const auto input_kind = static_cast<PieceKind>(1 + below(4));
    const Bytes data = any_bytes();
    const Range input{GuestAddress{head.call.args[below(6)]}, data.size()};
    const Range write{any_address(), data.size()};

    Bytes record(packed::kMaxHead + packed::kMaxOutcome +
                 2 * (packed::kMaxPieceHead + data.size()) + 1);
    std::uint8_t* end = packed::put_head(record.data(), head);
    end = packed::put_piece(end, head, input_kind, input);
    if (input_kind == PieceKind::kText) end = std::ranges::copy(data, end).out;
    end = packed::put_piece(packed::put_outcome(end, outcome), head, PieceKind::kWrite, write);
    end = packed::put_end(std::ranges::copy(data, end).out);

    RecordReader reader{record.data(), end};
    DecodedCall call;
    RC_ASSERT(decode_call(reader, call) && reader.position() == end);
    RC_ASSERT(call.head.call == head.call && call.head.legacy == head.legacy);
    RC_ASSERT(call.outcome.check == outcome.check && call.outcome.result == outcome.result);
    RC_ASSERT(call.inputs.size() == 1 && call.writes.size() == 1);
    RC_ASSERT(call.inputs[0].kind == input_kind && call.inputs[0].range == input);
    RC_ASSERT(call.writes[0].range == write &&
              std::equal(data.begin(), data.end(), call.writes[0].bytes));

    RecordReader cut{record.data(), record.data() + below(end - record.data())};
    RC_ASSERT(!decode_call(cut, call));
  }));
}

TEST_CASE("records of arbitrary bytes never lead outside them, and are described in plain ASCII") {
  CHECK(rc::check([] {
    // Mostly numbers that are valid as a form or a tag, or nothing would get past the first bytes.
    constexpr std::array<std::uint8_t, 8> kLikely{0, 0, 0, 1, 2, 0x10, 0x28, 0x2f};
    Bytes bytes = noise(below(200), any_word());
    for (std::uint8_t& byte : bytes) byte = byte < 240 ? kLikely[byte % kLikely.size()] : byte;
    const std::uint8_t* end = bytes.data() + bytes.size();
    for (const std::uint8_t* start = bytes.data(); start < end; ++start) {
      RecordReader reader{start, end};
      DecodedCall call;
      const bool whole = decode_call(reader, call);
      RC_ASSERT(reader.position() > start && reader.position() <= end);
      for (const Piece& write : call.writes) RC_ASSERT(write.bytes + write.range.size <= end);
      if (!whole) continue;
      RC_ASSERT(std::ranges::all_of(describe(call), [](char c) { return c >= ' ' && c <= '~'; }));
    }
  }));
}

}  // namespace
}  // namespace drec::test
