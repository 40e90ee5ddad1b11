// Logs with good checksums that no writer of this release makes.
#include <fcntl.h>
#include <fmt/core.h>

#include "logformat/process_count.h"
#include "logformat/stream_merger.h"
#include "tests/logformat/opened_log.h"
#include "tests/logformat/sample_logs.h"

namespace drec::test {
namespace {

using logformat::ChunkHead;
using logformat::ChunkKind;
using logformat::Codec;

class Forger {
 public:
  // Between a header and an ending.
  std::filesystem::path forge(OpenedLog chunks, const Tamper& tamper = {}) {
    chunks.insert(chunks.begin(), {{.kind = ChunkKind::kHeader}, message_of(kHeader)});
    chunks.push_back({{.kind = ChunkKind::kEnding}, ending_});
    std::filesystem::path path = folder_ / std::to_string(++forged_);
    write_file(path, text_in(seal(chunks, tamper)));
    return path;
  }

  // Empty if the log is accepted.
  std::string refusal(OpenedLog chunks, const Tamper& tamper = {}) {
    const Result<LogInfo> info = read_info(forge(std::move(chunks), tamper));
    CHECK((info || info.error().kind == ErrorKind::kBadLog));
    return info ? "" : info.error().message;
  }

  // `make` gives a log that has so many of something.
  void check_limit(std::size_t limit, std::string_view of_what,
                   const std::function<OpenedLog(std::size_t)>& make) {
    CAPTURE(of_what);
    CHECK(refusal(make(limit)) == "");
    CHECK(contains(refusal(make(limit + 1)), fmt::format("limit of {} {})", limit, of_what)));
  }

  static OpenedLog holding(const std::vector<Item>& items) { return {chunk_of_items({}, items)}; }

  static OpenedLog zeros(ChunkKind kind, std::size_t size) {
    return {{{.kind = kind, .codec = Codec::kZstd}, Bytes(size)}};
  }

 protected:
  Bytes ending_ = message_of(Ending{});

 private:
  ScratchFolder folder_;
  int forged_ = 0;
};

TEST_CASE_FIXTURE(Forger, "a chunk with a good checksum and bad content is an error") {
  const auto refusal_of_noise = [&](ChunkKind kind, Codec codec) {
    return refusal({{{.kind = kind}, noise(64)}}, [&](ChunkHead& head, MutableByteView) {
      if (head.kind == kind) head.codec = codec;
    });
  };
  CHECK(contains(refusal_of_noise(ChunkKind::kItems, Codec::kNone), "malformed"));
  CHECK(contains(refusal_of_noise(ChunkKind::kItems, Codec::kZstd), "decompress"));
  CHECK(
      contains(refusal_of_noise(ChunkKind::kItems, Codec::kZstdWithDictionary), "lacks its dict"));
  CHECK(contains(refusal_of_noise(ChunkKind::kPiece, Codec::kZstdWithDictionary), "uses a dict"));
  CHECK(contains(refusal(zeros(ChunkKind::kHeader, 8)), "out of order"));
  OpenedLog miscounted = holding({marked_event(1)});
  miscounted[0].head.number = 2;
  CHECK(contains(refusal(miscounted), "miscounts"));
}

TEST_CASE_FIXTURE(Forger, "of zstd's formats, only the present one is taken") {
  // Each is the magic, a frame's head, and the text as a raw block. The older has an end mark.
  const Bytes present{0x28, 0xb5, 0x2f, 0xfd, 0x20, 2, 0x11, 0, 0, 'h', 'i'};
  const Bytes older{0x27, 0xb5, 0x2f, 0xfd, 0x20, 2, 0x40, 0, 2, 'h', 'i', 0xc0, 0, 0};
  const Tamper as_zstd = [](ChunkHead& head, MutableByteView) {
    if (head.kind != ChunkKind::kWarning) return;
    head.codec = Codec::kZstd;
    head.plain_size = 2;
  };
  CHECK(refusal({{{.kind = ChunkKind::kWarning}, present}}, as_zstd) == "");
  CHECK(contains(refusal({{{.kind = ChunkKind::kWarning}, older}}, as_zstd), "decompress"));
}

TEST_CASE_FIXTURE(Forger, "what a later release may add asks for a newer drec") {
  const auto with = [&](const ChunkHead& head) { return refusal({{head, {}}}); };
  CHECK(contains(with({.kind = ChunkKind{99}}), "a chunk of an unknown kind; a newer drec"));
  CHECK(contains(with({ChunkKind::kItems, Codec{3}}), "an unknown codec; a newer drec"));
  CHECK(contains(with({ChunkKind::kItems, Codec::kNone, 2}), "an unknown flag; a newer drec"));

  // Past the segment table, the root pointer, the list's pointer and the list's tag.
  constexpr std::size_t kFirstUnionTag = 32;
  OpenedLog unknown = holding({item::LeaveByExec{}});
  unknown[0].plain[kFirstUnionTag] = 200;
  CHECK(contains(refusal(unknown), "an item of an unknown kind; a newer drec"));
  CHECK(contains(refusal(holding({item::Output{Channel{9}, {}}})), "a newer drec"));
  ending_ = message_of(Ending{Ending::Kind{9}});
  CHECK(contains(refusal({}), "an ending of an unknown kind; a newer drec"));
}

TEST_CASE_FIXTURE(Forger, "fields that a later release may add are passed over") {
  const std::array<std::uint64_t, 7> words{
      0x0000'0006'0000'0000,  // One segment of six words.
      0x0002'0002'0000'0000,  // The root has two words and two pointers, where it now has one each.
      0x0000'0007'0000'0000,  // Exited with 7.
      UINT64_MAX,             // New.
      0,                      // No reason.
      0x0000'0042'0000'0001,  // New: eight bytes,
      UINT64_MAX};            // which are these.
  ending_.assign(bytes_of(words).begin(), bytes_of(words).end());
  CHECK(must(read_info(forge({}))).ending == Ending{Ending::Kind::kExited, 7});
}

TEST_CASE_FIXTURE(Forger, "a log may reach each limit of its chunks, and not pass it") {
  check_limit(16 << 20, "bytes in a chunk", std::bind_front(zeros, ChunkKind::kPiece));
  check_limit(1 << 20, "bytes in a dictionary", std::bind_front(zeros, ChunkKind::kDictionary));
  check_limit(4096, "bytes in a warning", std::bind_front(zeros, ChunkKind::kWarning));
  check_limit(1000, "warnings", [](std::size_t count) {
    return OpenedLog(count, {{.kind = ChunkKind::kWarning}, {}});
  });
  check_limit(1 << 22, "streams", [](std::size_t count) {
    return OpenedLog{chunk_of_items(static_cast<StreamId>(count - 1), {})};
  });
  check_limit(1 << 22, "embedded files", [](std::size_t count) {
    const auto last = static_cast<std::uint32_t>(count - 1);
    return OpenedLog{{{.kind = ChunkKind::kPiece, .subject = last}, {}}};
  });
  check_limit(16384, "items in a chunk",
              [](std::size_t count) { return holding(std::vector<Item>(count, item::CpuTime{})); });
  CHECK(contains(refusal(zeros(ChunkKind::kItems, (4 << 20) + 1)), "bytes in a chunk of items"));
  // These count twice what they take in the message.
  check_limit(4 << 20, "bytes in a chunk of items", [](std::size_t size) {
    item::SetRegisters set{{}, ExtendedRegisters{}};
    set.extended->components.resize(1 << 16);
    return holding({set, set, item::Output{{}, Bytes(size - (4 << 20))}});
  });
}

TEST_CASE_FIXTURE(Forger, "an item past a limit is refused by that limit") {
  const auto position = [](auto change) {
    item::Position changed;
    change(changed);
    return changed;
  };
  const std::pair<Item, const char*> cases[] = {
      {item::Output{{}, Bytes(item::kMaxBytes + 1)}, "over 2 MiB"},
      {item::CpuidSites{std::vector<GuestAddress>(300'000)}, "over 2 MiB"},
      {item::Calls{2, false, 0, {1}}, "count of calls"},
      {item::EnterCall{}, "without a record"},
      {item::FailedAllocation{std::string(65, 'a')}, "over 64 bytes"},
      {item::Fork{StreamId{1 << 22}}, "2^22 streams"},
      {item::Signal{.number = 65, .address = {}}, "1 to 64"},
      {item::Exit{.code = 256}, "0 to 255"},
      {item::SetRegisters{{}, ExtendedRegisters{0, {{64, {}}}}}, "0 to 63"},
      {item::WriteMemory{GuestAddress{UINT64_MAX}, {1}}, "past 2^64"},
      {item::ClearFile{{}, INT64_MAX, 1}, "past 2^63"},
      {position([](auto& it) { it.code.resize(33); }), "32 bytes of code"},
      {position([](auto& it) { it.witnesses.resize(65); }), "64 witnesses"},
      {position([](auto& it) { it.changed_pages.resize((1 << 17) + 1); }), "2^17 pages"}};
  for (const auto& each : cases) {
    const std::string message = refusal(holding({each.first}));
    CHECK_MESSAGE(contains(message, each.second), message);
  }
}

TEST_CASE_FIXTURE(Forger, "a few bytes of forks can neither fill the memory nor pass the limit") {
  const RecordedTid first{1};
  const item::StartProgram start{first, first, "", false, std::vector<std::string>(4096)};
  std::vector<Item> items{start};
  for (int child = 2; child <= 8192; ++child) {
    items.emplace_back(item::StartTask{RecordedTid{child}, RecordedTid{child}, first});
  }
  // In whole copies of the command, that would be 1 GiB.
  const LogInfo info = must(read_info(forge(holding(items))));
  CHECK(info.processes == 8192);
  CHECK(info.process_tree.at(1000).command.size() == 4096);
  CHECK(info.process_tree.at(3000).command.size() == 2);

  const OpenedChunk forks = chunk_of_items({}, std::vector<Item>(16384, item::Fork{StreamId{1}}));
  CHECK(contains(refusal(OpenedLog(257, forks)), "limit of 4194304 processes"));
}

TEST_CASE("the writer counts each process once, and no thread") {
  const RecordedTid pid{1}, tid{2};
  logformat::ProcessCount count;
  const Item by_vfork = item::StartTask{pid, pid};
  std::size_t processes = 3;  // The first, and two by fork, of which one never ran.
  for (const auto& [stream, item] :
       std::initializer_list<std::pair<std::uint32_t, Item>>{{0, item::Fork{StreamId{1}}},
                                                             {1, item::StartTask{pid, pid}},
                                                             {1, item::StartTask{pid, tid}},
                                                             {1, item::Fork{StreamId{2}}},
                                                             {2, item::Exit{pid}}}) {
    REQUIRE(!count.follow(StreamId{stream}, item));
  }
  while (!count.follow(StreamId{1}, by_vfork)) ++processes;
  CHECK(processes == logformat::kMaxProcesses);
}

TEST_CASE_FIXTURE(Forger, "streams that wait for each other end the log there") {
  const auto waiting = [](std::uint32_t stream, std::uint32_t other) {
    return chunk_of_items(StreamId{stream}, {marked_event(1), item::After{StreamId{other}, 2}});
  };
  const LogInfo info = must(read_info(forge({waiting(0, 1), waiting(1, 2), waiting(2, 0)})));
  CHECK(info.events == 3);
  CHECK(contains(info.truncation, "lacks an event"));
}

TEST_CASE_FIXTURE(Forger, "streams that take turns do not load a chunk for each turn") {
  constexpr std::uint32_t kRing = 12, kTurns = 100;
  OpenedLog chunks;
  for (std::uint32_t stream = 0; stream < kRing; ++stream) {
    std::vector<Item> items;
    for (std::uint64_t turn = 0; turn < kTurns; ++turn) {
      const StreamId before{(stream + kRing - 1) % kRing};
      items.emplace_back(item::After{before, 2 * (stream == 0 ? turn : turn + 1)});
      items.emplace_back(item::WriteMemory{GuestAddress{turn * kRing + stream}, Bytes(40'000)});
    }
    chunks.push_back(chunk_of_items(StreamId{stream}, items));
  }
  const logformat::LogCatalog log =
      must(logformat::read_catalog(must(Descriptor::open(forge(chunks), O_RDONLY))));
  logformat::Integrity integrity{log.table};
  logformat::StreamMerger merger{log, integrity};
  std::uint64_t writes = 0;
  while (const std::optional<StreamItem> next = must(merger.next())) {
    const auto* write = std::get_if<item::WriteMemory>(&next->item);
    if (write) REQUIRE((write->address.value() == writes++ && write->bytes.size() == 40'000));
  }
  CHECK(writes == kRing * kTurns);
  CHECK(merger.chunks_loaded() > kRing);  // They do not all fit.
  CHECK(merger.chunks_loaded() < 5 * kRing);
}

}  // namespace
}  // namespace drec::test
