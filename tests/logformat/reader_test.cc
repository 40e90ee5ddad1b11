#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <csignal>

#include "drec/log.h"
#include "logformat/chunk_table.h"
#include "tests/logformat/sample_logs.h"

namespace drec::test {
namespace {

namespace fs = std::filesystem;

constexpr StreamId kStream{0};

std::string refusal_of(const fs::path& path) {
  const Result<WholeLog> log = read_log(path);
  REQUIRE(!log);
  CHECK(log.error().kind == ErrorKind::kBadLog);
  CHECK(contains(log.error().message, path.native()));
  return log.error().message;
}

// Has a chunk of every kind.
std::string write_small_log(const ScratchFolder& folder) {
  write_file(folder / "file", "mapped");
  const auto writer = start_log(folder / "log");
  writer->append(kStream, marked_event(1));
  writer->append(kStream, item::OpenFile{{}, embed(*writer, folder / "file"), "file"});
  writer->append(kStream, marked_event(2));
  writer->warn("a warning");
  must(writer->finish({Ending::Kind::kExited, 3}));
  return read_file(folder / "log");
}

bool seems_whole(const fs::path& path, const std::string& bytes) {
  fs::remove(path);  // Some file systems wait for the disk when a file is overwritten.
  write_file(path, bytes);
  const Result<WholeLog> log = read_log(path);
  return log && log->truncation.empty();
}

TEST_CASE("what is not a log is refused with the cause") {
  const ScratchFolder folder;
  const fs::path path = folder / "log";
  std::string bytes = write_small_log(folder);
  CHECK(LogReader::open(folder / "missing").error().kind == ErrorKind::kFailed);
  CHECK(contains(refusal_of(folder.path()), "folder"));
  REQUIRE(mkfifo((folder / "fifo").c_str(), 0600) == 0);
  CHECK(contains(refusal_of(folder / "fifo"), "not a regular file"));
  write_file(path, "");
  CHECK(contains(refusal_of(path), "empty"));
  write_file(path, "#!/bin/sh\n");
  CHECK(contains(refusal_of(path), "not a drec log"));
  write_file(path, bytes.substr(0, 60));
  CHECK(contains(refusal_of(path), "cut off at byte 60, so even its header is lost"));
  bytes[60] ^= 1;
  write_file(path, bytes);
  CHECK(contains(refusal_of(path), "damaged in the chunk at byte 16"));
  bytes[offsetof(logformat::Preamble, version)] = 2;
  write_file(path, bytes);
  CHECK(contains(refusal_of(path), "format version 2"));
}

TEST_CASE("no byte of a log can change, go missing or be added unnoticed") {
  const ScratchFolder folder;
  const std::string bytes = write_small_log(folder);
  const fs::path path = folder / "log";
  REQUIRE(seems_whole(path, bytes));
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    CAPTURE(i);
    std::string flipped = bytes;
    flipped[i] = static_cast<char>(flipped[i] ^ (1 << i % 7));
    CHECK(!seems_whole(path, flipped));
    CHECK(!seems_whole(path, bytes.substr(0, i)));
  }
  CHECK(!seems_whole(path, bytes + '\0'));
  CHECK(!seems_whole(path, bytes + bytes));
}

TEST_CASE("no chunk can be dropped, repeated or swapped unnoticed") {
  const ScratchFolder folder;
  const std::string bytes = write_small_log(folder);
  const fs::path path = folder / "log";
  const auto table = must(logformat::read_chunk_table(must(Descriptor::open(path, O_RDONLY))));
  REQUIRE(table.chunks.size() >= 9);
  std::string previous;
  for (const logformat::Chunk& chunk : table.chunks) {
    const std::size_t size = chunk.end() - chunk.offset;
    const std::string own = bytes.substr(chunk.offset, size);
    CHECK(!seems_whole(path, std::string{bytes}.erase(chunk.offset, size)));
    CHECK(!seems_whole(path, std::string{bytes}.insert(chunk.offset, own)));
    if (!previous.empty()) {
      std::string swapped = std::string{bytes}.erase(chunk.offset, size);
      CHECK(!seems_whole(path, swapped.insert(chunk.offset - previous.size(), own)));
    }
    previous = own;
  }
}

TEST_CASE("a log without its index gives every item, and its ending") {
  const ScratchFolder folder;
  const std::size_t size = write_small_log(folder).size();
  fs::resize_file(folder / "log", size - 100);
  const WholeLog log = must(read_log(folder / "log"));
  CHECK(log.items.size() == 3);
  CHECK(log.ending.value().code == 3);
  CHECK(contains(log.truncation, "cut off"));
}

TEST_CASE("an index of several chunks is read") {
  const ScratchFolder folder;
  const auto writer = start_log(folder / "log");
  for (int i = 0; i < 17000; ++i) writer->embed({}, "none");
  must(writer->finish({}));
  CHECK(must(read_log(folder / "log")).truncation.empty());
}

TEST_CASE("what waits for an item or a file that the log lacks is never delivered") {
  const ScratchFolder folder;
  for (const Item& stuck : {Item{item::After{StreamId{1}, 1}}, Item{item::After{kStream, 2}},
                            Item{item::OpenFile{{}, ContentId{5}, "file"}}}) {
    const auto writer = start_log(folder / "log");
    for (const Item& item : {marked_event(1), stuck, marked_event(2)})
      writer->append(kStream, item);
    must(writer->finish({}));
    const WholeLog log = must(read_log(folder / "log"));
    CHECK(log.items.size() == 1);
    CHECK(contains(log.truncation, "lacks an event or a file"));
  }
}

TEST_CASE("more streams may wait within a chunk than the reader keeps in memory") {
  const ScratchFolder folder;
  constexpr std::uint32_t kLast = 60;
  const auto writer = start_log(folder / "log");
  for (std::uint32_t stream = 0; stream <= kLast; ++stream) {
    writer->append(StreamId{stream}, marked_event(stream));
    writer->append(StreamId{stream}, item::After{StreamId{kLast}, 1});
    writer->append(StreamId{stream}, item::Output{{}, Bytes(900000, 1)});
    writer->embed({}, "ends the batch");
  }
  must(writer->finish({}));
  const auto reader = must(LogReader::open(folder / "log"));
  std::size_t items = 0;
  std::size_t output = 0;
  for (; const std::optional<StreamItem> next = must(reader->next()); ++items) {
    if (const auto* out = std::get_if<item::Output>(&next->item)) output += out->bytes.size();
  }
  CHECK(items == 3 * (kLast + 1));
  CHECK(output == 900000 * (kLast + 1));
  CHECK(must(reader->truncation()).empty());
}

void write_two_programs(const fs::path& path) {
  const auto writer = start_log(path);
  write_file(path.parent_path() / "file", std::string(5000, 'x') + std::string(9000, '\0') + "y");
  const ContentId content = embed(*writer, path.parent_path() / "file");
  for (const Item& item : std::initializer_list<Item>{
           item::StartProgram{RecordedTid{10}, RecordedTid{10}, "/first"},
           item::OpenFile{FileId{0}, content, "/first"},
           calls_without_data({{{SYS_close, {3}}, 0}, {{SYS_close, {4}}, -EBADF}}),
           item::Instruction{.address = {}, .eax = 1, .edx = 1},
           item::Signal{item::Signal::Origin::kFault, SIGSEGV, 1, GuestAddress{16}},
           item::Exit{RecordedTid{10}, true, SIGSEGV}}) {
    writer->append(kStream, item);
  }
  for (const Item& item : std::initializer_list<Item>{
           item::After{kStream, 6}, item::StartProgram{RecordedTid{20}, RecordedTid{21}, "/second"},
           calls_without_data({{{SYS_exit_group, {7}}, 0}}),
           item::Exit{RecordedTid{20}, false, 7}}) {
    writer->append(StreamId{1}, item);
  }
  writer->warn("a warning");
  must(writer->finish({Ending::Kind::kKilled, SIGSEGV}));
}

TEST_CASE("read_info sums a log up") {
  const ScratchFolder folder;
  write_two_programs(folder / "log");
  const LogInfo info = must(read_info(folder / "log"));
  CHECK((info.command == kHeader.command));
  CHECK(info.directory == kHeader.directory);
  CHECK(info.ending.value().exit_status() == 128 + SIGSEGV);
  CHECK(info.truncation.empty());
  CHECK(info.events == 7);
  CHECK(info.fast_path_events == 3);
  CHECK(info.processes == 2);
  CHECK(info.signals == 1);
  CHECK(info.file_bytes > 0);
  CHECK(info.event_bytes + info.file_bytes < fs::file_size(folder / "log"));
  CHECK((info.warnings == std::vector<std::string>{"a warning"}));
}

TEST_CASE("read_events words each event, and filters by number and process") {
  const ScratchFolder folder;
  write_two_programs(folder / "log");
  const std::vector<Event> events = events_of(folder / "log");
  std::string lines;
  for (const Event& event : events) lines += event.name + ": " + event.text + "\n";
  CHECK(lines ==
        "close: close(3) = 0\n"
        "close: close(4) = -1 EBADF (Bad file descriptor)\n"
        "rdtsc: rdtsc = 4294967297\n"
        "SIGSEGV: --- SIGSEGV {code=1, address=0x10} ---\n"
        "exit: +++ killed by SIGSEGV +++\n"
        "exit_group: exit_group(7) = ?\n"
        "exit: +++ exited with 7 +++\n");
  CHECK((events.at(1).result == -EBADF && events.at(4).result == 139 && !events.at(5).result));

  const std::vector<Event> middle = events_of(folder / "log", {.from = 2, .to = 3});
  REQUIRE(middle.size() == 2);
  CHECK((middle[0].number == 2 && middle[1].number == 3 && middle[0].pid == 10));
  const std::vector<Event> second = events_of(folder / "log", {.pid = 20});
  REQUIRE(second.size() == 2);
  CHECK((second[0].number == 6 && second[0].tid == 21));
}

TEST_CASE("read_events refuses malformed records") {
  const ScratchFolder folder;
  const auto writer = start_log(folder / "log");
  writer->append(kStream, item::Calls{1, false, 0, Bytes(20, 0xff)});
  must(writer->finish({}));
  const Result<EventsRead> read = read_events(folder / "log", {}, [](auto&) { return true; });
  REQUIRE(!read);
  CHECK(contains(read.error().message, "event 1 is malformed"));
}

}  // namespace
}  // namespace drec::test
