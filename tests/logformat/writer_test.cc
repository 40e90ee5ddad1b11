#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>

#include "logformat/piece_cache.h"
#include "tests/logformat/sample_logs.h"

namespace drec::test {
namespace {

namespace fs = std::filesystem;

constexpr StreamId kOnlyStream{0};
constexpr std::size_t kMiB = 1 << 20;

void open_in_log(LogWriter& writer, ContentId content) {
  writer.append(kOnlyStream, item::OpenFile{FileId{0}, content, "file"});
}

TEST_CASE("items reach the file without a further call") {
  const ScratchFolder folder;
  const auto writer = start_log(folder / "log");
  writer->append(kOnlyStream, marked_event(1));
  CHECK(eventually([&] {
    const Result<WholeLog> log = read_log(folder / "log");
    return log && log->items.size() == 1 && contains(log->truncation, "cut off");
  }));
}

TEST_CASE("threads may append more than the queue holds, each to its own stream") {
  const ScratchFolder folder;
  const auto writer = start_log(folder / "log");
  const auto append_to = [&](std::uint32_t stream) {
    for (std::uint64_t i = 0; i < 20; ++i) {
      writer->append(StreamId{stream}, item::Calls{1, true, i, Bytes(item::kMaxBytes, 7)});
    }
  };
  std::jthread other{append_to, 1};
  append_to(0);
  other.join();
  const std::uint64_t size = must(writer->finish({}));
  CHECK(size == fs::file_size(folder / "log"));

  const auto reader = must(LogReader::open(folder / "log"));
  CHECK(reader->total_events() == 40);
  for (std::uint32_t i = 0; i < 40; ++i) {
    const Item expected = item::Calls{1, true, i % 20, Bytes(item::kMaxBytes, 7)};
    CHECK((must(reader->next()) == StreamItem{StreamId{i / 20}, i + 1, expected}));
  }
  CHECK(!must(reader->next()).has_value());
  CHECK(must(reader->truncation()).empty());
}

TEST_CASE("a log can go through a pipe") {
  const ScratchFolder folder;
  std::array<int, 2> ends{};
  REQUIRE(pipe2(ends.data(), O_CLOEXEC) == 0);
  const Descriptor reading_end{ends[0]};
  const auto writer = must(LogWriter::create(Descriptor{ends[1]}, kHeader, {}));
  writer->append(kOnlyStream, marked_event(1));
  std::string bytes(must(writer->finish({})), '\0');
  REQUIRE(read(reading_end.get(), bytes.data(), bytes.size()) == std::ssize(bytes));
  write_file(folder / "log", bytes);
  CHECK(must(read_log(folder / "log")).truncation.empty());
}

TEST_CASE("a full disk is reported once, and nothing blocks afterwards") {
  std::atomic<int> failures = 0;
  auto writer = start_log("/dev/full", {.on_failure = [&] { ++failures; }});
  for (int i = 0; i < 40; ++i) writer->append(kOnlyStream, item::Calls{1, true, 0, Bytes(kMiB)});
  writer->wait_until_embedded(embed(*writer, "/proc/self/exe"));
  const Result<std::uint64_t> size = writer->finish({});
  REQUIRE(!size);
  CHECK(contains(size.error().message, "No space left on device; free some space"));
  CHECK(writer->failure().value().message == size.error().message);
  writer.reset();
  CHECK(failures == 1);
}

TEST_CASE("under ulimit -f the writer names the limit, and what it wrote stays usable") {
  const ScratchFolder folder;
  rlimit before{};
  REQUIRE(getrlimit(RLIMIT_FSIZE, &before) == 0);
  const rlimit limited{3 * kMiB, before.rlim_max};
  REQUIRE(setrlimit(RLIMIT_FSIZE, &limited) == 0);
  const auto writer = start_log(folder / "log");
  for (std::uint64_t i = 0; i < 4; ++i) writer->append(kOnlyStream, marked_event(i, kMiB));
  const Result<std::uint64_t> size = writer->finish({});
  REQUIRE(setrlimit(RLIMIT_FSIZE, &before) == 0);
  REQUIRE(!size);
  CHECK(contains(size.error().message, "ulimit -f"));
  CHECK(must(read_log(folder / "log")).items.size() == 2);
}

TEST_CASE("a size limit is used up, and a file gets its room before the items that need it") {
  const ScratchFolder folder;
  write_file(folder / "file", noise_text(3 * kMiB));
  const auto writer = start_log(folder / "log", {.max_size = 4 * kMiB});
  open_in_log(*writer, embed(*writer, folder / "file"));
  for (std::uint64_t i = 0; i < 800; ++i) writer->append(kOnlyStream, marked_event(i, 10000));
  const Result<std::uint64_t> size = writer->finish({});
  REQUIRE(!size);
  CHECK(contains(size.error().message, "--max-size"));
  CHECK(fs::file_size(folder / "log") <= 4 * kMiB);

  const WholeLog log = must(read_log(folder / "log"));
  CHECK(log.items.size() >= 100);
  CHECK((log.ending == Ending{Ending::Kind::kAborted, 0, size.error().message}));
}

TEST_CASE("a size limit too small for the header leaves an empty file") {
  const ScratchFolder folder;
  CHECK(!start_log(folder / "log", {.max_size = 10})->finish({}));
  CHECK(fs::file_size(folder / "log") == 0);
}

TEST_CASE("an item that the reader would refuse aborts the log just before it") {
  const ScratchFolder folder;
  for (const Item& bad : {Item{item::Calls{}}, Item{item::Exit{{}, true, 0}},
                          Item{item::EnterCall{}}, Item{item::Fork{StreamId{UINT32_MAX}}},
                          Item{item::UnmapMemory{{GuestAddress{UINT64_MAX}, 2}}},
                          Item{item::ResizeFile{{}, UINT64_MAX}},
                          Item{item::Output{{}, Bytes(item::kMaxBytes + 1)}}}) {
    const auto writer = start_log(folder / "log");
    writer->append(kOnlyStream, marked_event(1));
    writer->append(kOnlyStream, bad);
    CHECK(!writer->finish({}));
    const WholeLog log = must(read_log(folder / "log"));
    CHECK(log.items.size() == 1);
    CHECK(contains(log.truncation, "aborted: a log cannot hold"));
  }
}

TEST_CASE("equal files are stored once, and others of the same size are told apart") {
  const ScratchFolder folder;
  const std::vector<std::string> texts{noise_text(kMiB + 5, 1), noise_text(kMiB + 5, 2),
                                       noise_text(kMiB + 5, 1), "", ""};
  const auto writer = start_log(folder / "log");
  for (std::uint32_t i = 0; i < texts.size(); ++i) {
    write_file(folder / "file", texts[i]);
    const ContentId content = embed(*writer, folder / "file");
    CHECK(raw(content) == i);
    open_in_log(*writer, content);
    writer->wait_until_embedded(content);
  }
  CHECK(must(writer->finish({})) < 2 * kMiB + 10000);
  CHECK(writer->take_changed_files().empty());
  CHECK((must(read_log(folder / "log")).files == texts));
}

TEST_CASE("the holes of a huge file are kept") {
  const ScratchFolder folder;
  constexpr std::uint64_t kSize = std::uint64_t{2} << 40;
  const Bytes data = noise(5000);
  const Descriptor sparse = must(Descriptor::create_in_memory("sparse"));
  must(sparse.resize(kSize));
  must(sparse.write_at(kSize / 2 + 100, data));
  const auto writer = start_log(folder / "log");
  const ContentId content = writer->embed(must(sparse.duplicate()), "sparse");
  CHECK(must(writer->finish({})) < 10000);

  const Descriptor copy = must(Descriptor::create_in_memory("copy"));
  REQUIRE(must(must(LogReader::open(folder / "log"))->extract(content, copy)));
  Bytes found(data.size());
  must(copy.read_at(kSize / 2 + 100, found));
  CHECK((found == data));
  struct stat status {};
  REQUIRE(fstat(copy.get(), &status) == 0);
  CHECK(status.st_size == kSize);
  CHECK(status.st_blocks * S_BLKSIZE <= 4 * kMiB);  // The system may use huge pages.
}

TEST_CASE("a file that shrinks before it is read, or cannot be read, is reported") {
  const ScratchFolder folder;
  std::array<int, 2> ends{};
  REQUIRE(pipe2(ends.data(), O_CLOEXEC) == 0);
  const Descriptor reading_end{ends[0]};
  const auto writer = must(LogWriter::create(Descriptor{ends[1]}, kHeader, {}));
  writer->append(kOnlyStream, marked_event(1, item::kMaxBytes));  // Holds the worker at the pipe.
  write_file(folder / "shrinks", noise_text(kMiB));
  write_file(folder / "unreadable", "text");
  embed(*writer, folder / "shrinks");
  writer->embed(must(Descriptor::open(folder / "unreadable", O_WRONLY)), "unreadable");
  fs::resize_file(folder / "shrinks", 10);

  const std::jthread drain{[&] {
    std::array<char, 4096> bytes{};
    while (read(reading_end.get(), bytes.data(), bytes.size()) > 0) continue;
  }};
  must(writer->finish({}));
  CHECK(
      (writer->take_changed_files() == std::vector<std::string>{folder / "shrinks", "unreadable"}));
  CHECK(writer->take_changed_files().empty());
}

// Points XDG_CACHE_HOME at a fresh folder, which also holds a file that looks like a program.
class FreshCache {
 public:
  FreshCache() {
    if (const char* before = std::getenv(kVariable)) before_ = before;
    setenv(kVariable, (folder / "cache").c_str(), 1);
    write_file(folder / "program", program_);
    fs::permissions(folder / "program", fs::perms{0644});
  }
  ~FreshCache() { setenv(kVariable, before_.c_str(), 1); }

  void check_round_trip() const {
    const auto writer = start_log(folder / "log");
    open_in_log(*writer, embed(*writer, folder / "program"));
    must(writer->finish({}));
    const WholeLog log = must(read_log(folder / "log"));
    CHECK((log.files == std::vector{program_}));
    CHECK(log.truncation.empty());
  }

  std::vector<fs::path> entries() const {
    std::error_code absent;
    return {fs::directory_iterator{folder / "cache/drec", absent}, {}};
  }

  ScratchFolder folder;

 private:
  static constexpr const char* kVariable = "XDG_CACHE_HOME";
  std::string before_;
  std::string program_ = "\177ELF" + noise_text(400000) + std::string(200000, 'x');
};

TEST_CASE_FIXTURE(FreshCache, "a program's pieces are cached privately, and used again") {
  check_round_trip();
  REQUIRE(entries().size() == 3);
  CHECK(fs::status(folder / "cache/drec").permissions() == fs::perms::owner_all);
  for (const fs::path& entry : entries()) fs::last_write_time(entry, {});
  check_round_trip();
  for (const fs::path& entry : entries())
    CHECK((fs::last_write_time(entry) == fs::file_time_type{}));
}

TEST_CASE_FIXTURE(FreshCache, "a damaged cache never reaches a log") {
  check_round_trip();
  const std::vector<fs::path> files = entries();
  REQUIRE(files.size() == 3);
  std::string flipped = read_file(files[0]);
  write_file(files[1], flipped);
  flipped.back() ^= 1;
  write_file(files[0], flipped);
  fs::resize_file(files[2], fs::file_size(files[2]) - 1);
  check_round_trip();
}

TEST_CASE_FIXTURE(FreshCache,
                  "nothing is cached that is private, no program, or in an open folder") {
  SUBCASE("private") { fs::permissions(folder / "program", fs::perms{0600}); }
  SUBCASE("open folder") {
    fs::create_directories(folder / "cache/drec");
    fs::permissions(folder / "cache/drec", fs::perms::all);
  }
  SUBCASE("no folder can be made") { write_file(folder / "cache", ""); }
  check_round_trip();
  write_file(folder / "data", noise_text(kMiB));
  fs::permissions(folder / "data", fs::perms{0644});
  embed(*start_log(folder / "log"), folder / "data");
  CHECK(entries().empty());
}

TEST_CASE_FIXTURE(FreshCache, "a full cache loses its oldest entries") {
  logformat::PieceCache cache{folder / "cache/drec", 2500};
  const Bytes piece = noise(1000);
  cache.store({1, 0}, logformat::Payload::uncompressed(piece));
  fs::last_write_time(entries().at(0), fs::file_time_type::clock::now() - std::chrono::hours{1});
  cache.store({2, 0}, logformat::Payload::uncompressed(piece));
  cache.store({3, 0}, logformat::Payload::uncompressed(piece));
  cache.trim();
  CHECK(!cache.find({1, 0}, piece.size()).has_value());
  CHECK(cache.find({2, 0}, piece.size()).has_value());
  CHECK(cache.find({3, 0}, piece.size()).has_value());
}

}  // namespace
}  // namespace drec::test
